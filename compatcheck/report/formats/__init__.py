"""One module for each output format of `check`."""
