"""One reader for each format that declares dependencies."""
