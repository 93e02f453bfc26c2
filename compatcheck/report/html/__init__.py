"""The map of features as one web page."""
