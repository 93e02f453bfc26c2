"""The bounds of an evaluation. Past one, the value is unknown."""

STEPS = 150_000  # statements, calls and items, for one top-level statement or one question
PLAIN_STEPS = 3_000  # in place of that, in a library file that shows no sign of computing its names
CALL_STEPS = 20_000  # for one call in the top-level code of a library
DECORATOR_STEPS = 2_500  # for a decorator that is followed only because it may export what it is given
TRIAL_STEPS = 8  # the price of a run that may have to be taken back
MODULE_STEPS = 250_000  # for all the statements of one module
SPARE_STEPS = 500  # for each statement or call once a module has used those up
CALL_DEPTH = 24
DOUBT_DEPTH = 10  # nested calls and unknown conditions together, past which no call of a library is entered
FRUITLESS_ASKS = 6  # after which the `__getattr__` of a class is taken to compute what it gives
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


LIMITS = (LimitError, RecursionError)
# The others are bugs of ours. They too cost only the statement or the call that meets them.
GAPS: tuple[type[Exception], ...] = (
    *LIMITS,
    *(ArithmeticError, AssertionError, AttributeError, LookupError, NameError, RuntimeError, TypeError, ValueError),
)
