"""Shares the queries of a cold run with a second process."""
