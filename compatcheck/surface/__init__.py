"""A dotted name to present, absent or unknown, with evidence."""
