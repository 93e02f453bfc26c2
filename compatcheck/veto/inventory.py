"""Every name for which the veto could find a trace, so that an absence can pass it later without the wheels."""

import ast
from collections.abc import Iterator, Sequence

from compatcheck.model.wheel import Wheel
from compatcheck.veto import declared
from compatcheck.veto.candidates import possible_targets, uses_setter
from compatcheck.veto.files import bytes_of, file_of, tree_of
from compatcheck.veto.scan import searched_paths
from compatcheck.veto.stores import ReceiverKind, stores_in

_NAMED = (ReceiverKind.CLASS, ReceiverKind.IMPORTED)


def stored_names(wheel: Wheel, is_own: bool) -> tuple[str, ...]:
    """The public attributes that a wheel's code may set on any object, with `*` for each part that is computed.

    A name that is wholly computed is left out, since it is a trace of an unused name too.
    """
    wheel.prefetch(paths := searched_paths(wheel, is_own))
    names = {name for path in paths for name in _stored_in(bytes_of(wheel, path) or b"", path)}
    return tuple(sorted(name for name in names if name.replace("*", "").isidentifier() and name[0] != "_"))


def _stored_in(data: bytes, path: str) -> Iterator[str]:
    if uses_setter(data) and (tree := tree_of(data)):
        stores = stores_in(tree, path)
        yield from (one.pattern for one in stores if "*" not in one.pattern or one.receiver.kind in _NAMED)
    else:
        yield from (name.decode(errors="replace") for name in possible_targets(data))


def listed_names(module: str, holders: Sequence[Wheel]) -> set[str]:
    """The public names that a module promises, if it has a way to serve them."""

    def tree(suffix: str) -> ast.Module:
        found = file_of(module, holders, suffix)
        return (tree_of(bytes_of(*found) or b"") if found else None) or ast.Module([], [])

    source = tree(".py")
    names = (
        {*declared.promised_names(source), *declared.stub_exports(tree(".pyi"))}
        if declared.serves_names(source)
        else ()
    )
    return {name for name in names if name.isidentifier() and name[0] != "_"}
