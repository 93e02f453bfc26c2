"""Python's statements and expressions, over values that may be unknown."""
