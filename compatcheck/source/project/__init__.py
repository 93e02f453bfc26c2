"""Links the facts of the project's files to each other."""
