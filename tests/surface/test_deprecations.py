"""The warnings that a use is certain to give."""

import pytest

from tests.support.surfaces import kit

SOURCE = """
    import functools, os, warnings
    from warnings import deprecated, warn

    class RemovedSoon(FutureWarning): ...
    UNSET = object()

    def _warn(advice, category=RemovedSoon):
        warn(f"going away: {advice}", category)
    def retired(advice):
        def decorator(function):
            @functools.wraps(function)
            def wrapper(*args, **kwargs):
                warnings.warn(advice, DeprecationWarning)
                return function(*args, **kwargs)
            return wrapper
        return decorator

    def always(text=""):
        if not isinstance(text, str):
            raise TypeError
        message = "use send, " + "not %s" % text
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    def given(address, timeout=UNSET, **options):
        if timeout is not UNSET or "wait" in options:
            warn(FutureWarning("no timeout"))
    def helped():
        _warn("use other")
    @retired("use new")
    def wrapped(): ...
    @deprecated("use newer")
    def marked(): ...
    @deprecated("use Newer")
    class Marked: ...
    class Box:
        @property
        def width(self):
            warn("use size", category=DeprecationWarning)

    @deprecated("only for type checkers", category=None)
    def silent(): ...
    def ordinary():
        warn("slow")
    def pending():
        warn("later", PendingDeprecationWarning)
    def by_value(mode=None):
        if mode == "old":
            warn("old", DeprecationWarning)
    def by_flag(loud=False):
        if loud:
            warn("loud", DeprecationWarning)
    def leaves(cached):
        if cached:
            return
        warn("late", DeprecationWarning)
    def defaulted(size=None):
        size = size or compute()
        if size is None:
            warn("no size", DeprecationWarning)
    def generated():
        warn("only once it is iterated", DeprecationWarning)
        yield

    def __getattr__(name):
        if name == "old":
            warn(f"{name} is now new", DeprecationWarning)
            return 1
        if name == "perhaps":
            if os.environ.get("LOUD"):
                warn("perhaps", DeprecationWarning)
            return 1
        raise AttributeError(name)
"""


@pytest.mark.parametrize(
    "query",
    [
        *(":always", ":given (1)", ":given (1,other)", ":given (1,**)", ":silent (0)", ":ordinary (0)", ":pending (0)"),
        *(
            ":by_value (1)",
            ":by_flag (1)",
            ":leaves (1)",
            ":defaulted (0)",
            ":generated (0)",
            ":perhaps",
            ":Box .width",
        ),
    ],
)
def test_a_use_that_may_not_warn(query):
    assert kit(SOURCE).ask(f"kit{query}").deprecations == ()


@pytest.mark.parametrize(
    ("query", "step", "advice", "category"),
    [
        (":always (0)", 0, "use send, not ...", "DeprecationWarning"),
        (":given (2)", 0, "no timeout", "FutureWarning"),
        (":given (1,wait)", 0, "no timeout", "FutureWarning"),
        (":helped (0)", 0, "going away: use other", "RemovedSoon"),
        (":wrapped (0)", 0, "use new", "DeprecationWarning"),
        (" .marked (0)", 1, "use newer", "DeprecationWarning"),
        (":Marked (0)", 0, "use Newer", "DeprecationWarning"),
        (":Box () .width", 1, "use size", "DeprecationWarning"),
        (":old", -1, "old is now new", "DeprecationWarning"),
        (" .old", 0, "old is now new", "DeprecationWarning"),
    ],
)
def test_a_use_that_warns(query, step, advice, category):
    [found] = kit(SOURCE).ask(f"kit{query}").deprecations
    assert (found.step, found.advice, found.category) == (step, advice, category)
