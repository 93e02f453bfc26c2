"""The words by which people's code shows what it is for."""

import functools
import re

from compatcheck.model.guards import BROAD_ERRORS, IMPORT_ERRORS

# What a missing module, name or parameter raises.
MISSING_API_ERRORS = IMPORT_ERRORS | BROAD_ERRORS | {"AttributeError", "TypeError", "NameError"}

EXPECTS_FAILURE = frozenset(
    {"raises", "assertRaises", "assertRaisesRegex", "assertRaisesMessage"}
    | {"assert_raises", "assert_raises_regex", "assert_raises_message", "expect_raises", "expect_raises_message"}
)
SET_UP_METHODS = frozenset({"setUp", "asyncSetUp", "setUpClass", "setup_method", "setup_class"})
SKIPS = frozenset({"skip", "skipTest", "SkipTest", "importorskip"})
SKIPS_WHEN = {"skipif": True, "skipIf": True, "xfail": True, "skipUnless": False}
DEMANDING_DECORATOR = re.compile(
    r"(?!requires?_(grad|auth|login|perm|role|admin|scope|http|safe|[A-Z]+$))"
    r"(requires?_|needs_|skip($|_|[Ii]f|Unless)|xfail$|expectedFailure$)"
)
DEMANDING_CALL = re.compile(
    r"importorskip$|_*(requires?|check|assert|ensure|verify)_(\w+_)?(versions?|available|installed|backends)(_|$)"
)

# Parts of the standard library that tell of the Python, the platform or what is installed.
ENVIRONMENT = re.compile(
    r"sys\.(version|hexversion|platform|implementation|maxsize|byteorder|getwindowsversion)|os\.(name|uname)$"
    r"|platform\.(?!node)|sysconfig\.|importlib\.metadata\.|importlib\.util\.find_spec|pkgutil\.(find|get)_loader"
)
# Calls whose result tells of their arguments and of nothing else.
TRANSPARENT_CALLS = frozenset(
    {"all", "any", "bool", "callable", "float", "int", "len", "list", "map", "str", "tuple"}
    | {"parse", "match", "fullmatch", "search", "findall", "contains", "getattr"}
)
INSPECTING_CALLS = frozenset({"hasattr", "dir", "vars", "signature", "getfullargspec", "getargspec"})
MEMBER_TABLES = frozenset(
    {"__all__", "__annotations__", "__dataclass_fields__", "__dict__", "__members__", "_fields", "co_varnames"}
)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_VERSION_WORDS = {"version", "ver", "versions"}
_COMPARISON_WORDS = {"ge", "gt", "le", "lt", "gte", "lte", "greater", "less", "least", "newer", "older"}
_PRESENCE_WORDS = {"available", "installed", "importable"}
_PLATFORM_WORDS = {"windows", "win", "linux", "mac", "macos", "osx", "darwin", "pypy", "posix"}


@functools.cache
def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


def names_a_version(name: str) -> bool:
    return not _VERSION_WORDS.isdisjoint(_words(name))


@functools.cache
def names_an_environment_test(name: str) -> bool:
    """As `is_kit_available`, `KIT_GE_200`, `HAS_KIT`, `is_windows` and `is_compiled_with_cuda` do."""
    words = _words(name)
    subject = [word for word in words if word not in ("is", "on")]
    if len(subject) > 1 and (subject[-1] in _PRESENCE_WORDS or "compiled_with" in name):
        return True  # a bare `is_available` asks about hardware, which leaves a library's API as it is
    if not _COMPARISON_WORDS.isdisjoint(words[1:]) and (words[0] == "is" or name.isupper() or names_a_version(name)):
        return True
    if len(subject) == 1 and subject[0] in _PLATFORM_WORDS:
        return len(words) > 1 or name.isupper()
    return (
        name.isupper() and len(words) > 1 and (words[0] in ("has", "have") or (words[0] == "py" and words[1].isdigit()))
    )
