"""Rules about guards and their fallbacks."""
