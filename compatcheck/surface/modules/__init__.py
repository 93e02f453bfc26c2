"""The names of modules and the children of packages."""
