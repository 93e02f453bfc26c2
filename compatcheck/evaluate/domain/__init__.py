"""The values and the state of an evaluation."""
