"""What a run's exit code means, whatever the output format."""

CLEAN = 0
FINDINGS = 1
COULD_NOT_CHECK = 2
INTERRUPTED = 130
