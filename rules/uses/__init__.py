"""Rules about imports, attributes, calls, overrides and patches."""
