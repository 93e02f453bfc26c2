"""The binder: one walk over a syntax tree, from which the facts of a file are worked out."""
