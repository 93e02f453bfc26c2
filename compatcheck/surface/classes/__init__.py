"""The members of classes and of their instances."""
