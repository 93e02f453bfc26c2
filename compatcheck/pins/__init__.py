"""Declarations to requirements with file and line, and which declaration wins."""
