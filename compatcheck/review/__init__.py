"""Compares two checks: before and after a change (`check --since`), or before and after an upgrade (`upgrade`)."""
