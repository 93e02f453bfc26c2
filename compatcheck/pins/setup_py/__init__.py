"""setup.py, worked out without running it."""
