"""The snapshot: what is known of a project's libraries, in a file to commit."""
