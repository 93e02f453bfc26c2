"""Follows objects through one file: parameters, attributes of `self`, results and containers."""
