"""Pins to sets of wheels, imports to their wheels, and each use to its verdicts."""
