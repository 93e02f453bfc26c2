"""The children that a namespace package lacks, read from the wheels' files without the evaluator."""

import ast
from collections.abc import Sequence

from compatcheck.model.queries import AT_IMPORT, Answer, Failure, FailureKind, Query, Verdict
from compatcheck.model.wheel import Wheel
from compatcheck.surface.modules.children import NO_MODULE
from compatcheck.surface.sources import texts_of
from compatcheck.syntax.parsing import parse

_EXTENDERS = ("extend_path", "declare_namespace")


def missing_child(query: Query, wheels: Sequence[Wheel]) -> str | None:
    """The first module along an import that no wheel has, if only namespace packages lie above it."""
    parts, markers = _dotted(query).split("."), list[str]()
    for length, part in enumerate(parts, 1):
        module, stem = ".".join(parts[:length]), "/".join(parts[:length])
        if not any(path.startswith((f"{stem}/", f"{stem}.")) for wheel in wheels for path in wheel.sizes):
            return module if length > 1 and not any(_mentions(text, part) for text in markers) else None
        if not is_namespace(module, wheels):
            return None
        markers += [text for wheel in wheels for text in _heads(wheel, module) if text]
    return None


def is_namespace(package: str, wheels: Sequence[Wheel]) -> bool:
    return all(text and _is_marker(text) for wheel in wheels for text in _heads(wheel, package))


def absence_of(child: str, query: Query, distribution: str) -> Answer:
    package = child.rpartition(".")[0]
    kind, raises = (FailureKind.NAME, NO_MODULE[1:]) if package == query.module else (FailureKind.MODULE, NO_MODULE)
    return Answer(Verdict.ABSENT, failure=Failure(kind, AT_IMPORT, child, raises, distribution, package))


def supplies(wheel: Wheel, child: str, query: Query) -> bool:
    """Whether a wheel has what the query imports from under `child`. One more namespace there shows nothing."""
    modules = (module for module in (query.module, _dotted(query)) if f"{module}.".startswith(f"{child}."))
    return any(has_code(wheel, module) for module in modules)


def has_code(wheel: Wheel, module: str) -> bool:
    """Whether a wheel holds this module, as more than a folder, an empty file or the marker of a namespace."""
    return any(text is None or not (_is_empty(text) or _is_marker(text)) for text in _heads(wheel, module))


def _dotted(query: Query) -> str:
    return f"{query.module}.{query.name}" if query.name and query.name != "*" else query.module


def _heads(wheel: Wheel, module: str) -> list[str | None]:
    """The text of each file that is this module, or None for one that is compiled or can't be read."""
    stem = module.replace(".", "/")
    named = (path for path in wheel.sizes if path.startswith((f"{stem}/__init__.", f"{stem}.")))
    paths = [path for path in named if path.endswith((".py", ".pyc", ".so", ".pyd"))]
    texts = dict(texts_of(wheel, [path for path in paths if path.endswith(".py")]))
    return [texts.get(path) for path in paths]


def _is_empty(text: str) -> bool:
    tree = parse(text)
    return tree is not None and len(tree.body) == (ast.get_docstring(tree) is not None)


def _is_marker(text: str) -> bool:
    return any(word in text and _mentions(text, word) for word in _EXTENDERS)


def _mentions(text: str, name: str) -> bool:
    tree = parse(text)
    fields = ("id", "attr", "name", "asname", "value")
    return tree is not None and any(getattr(node, field, None) == name for node in ast.walk(tree) for field in fields)
