"""Findings to text, one renderer a format."""
