"""A name and a version to the bytes of a member: from an index, a folder or an installed environment."""
