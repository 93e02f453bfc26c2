"""Whether a callable accepts the arguments of a call."""
