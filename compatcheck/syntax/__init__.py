"""Parsing and node helpers, shared by all that read Python."""
