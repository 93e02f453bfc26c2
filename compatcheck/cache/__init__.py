"""The cache on disk, which every stage shares."""
