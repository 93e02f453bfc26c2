"""The project's files to plain, cacheable facts."""
