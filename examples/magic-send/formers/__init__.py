"""A training framework, cut down to one bug."""
