"""Plumbing that any stage may use: files, serialisation, processes and errors."""
