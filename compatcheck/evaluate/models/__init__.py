"""Models of built-in and standard-library functions."""
