"""What a library needs of the classes that derive from it, and of the code that patches it."""
