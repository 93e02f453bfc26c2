"""The bytes of a member of a wheel: on an index, in a folder or in an installed environment."""
