"""Rules about the check's own inputs: pins, source files and ignore comments."""
