"""A library's source file, parsed only as far as it is needed."""
