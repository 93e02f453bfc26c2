"""The values of expressions, without running them."""
