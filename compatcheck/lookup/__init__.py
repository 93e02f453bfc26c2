"""Answers queries about a set of wheels: the engine, its cache, the snapshot and the search of releases."""
