"""Guards: what each catches, and what happens when its API is missing."""
