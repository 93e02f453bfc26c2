"""The bounds of an evaluation. Past one, the value is unknown."""

STEPS = 150_000  # statements, calls and items, for one top-level statement or one question
EFFECT_STEPS = 30_000  # for a call that is followed only for what it adds to a namespace
MODULE_STEPS = 1_500_000  # for all the statements of one module
CALL_DEPTH = 24
IMPORT_DEPTH = 150
PYTHON_DEPTH = 6_000  # our own recursion limit while we evaluate
TEXT_LENGTH = 4_000_000
ITEMS = 100_000
INTEGER_BITS = 4_096
OPTIONS = 6  # the values that one name may stand for
FILES_READ = 24  # by one top-level statement of a library
LOOP_TURNS = 2_000  # of a `while`
REGEX_WORK = 10**10


class LimitError(Exception):
    """An evaluation went past a bound. The message completes "it ..." for a user."""


class ScanLimitError(LimitError):
    """The code builds a value by reading more of its own files than we fetch."""
