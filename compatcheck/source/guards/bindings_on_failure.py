"""What the names of a failed attempt hold afterwards."""

import ast
import builtins
from collections.abc import Iterator
from functools import cached_property

from compatcheck.model.guards import Flag, StandIn
from compatcheck.source.guards.losses import optional_imports
from compatcheck.source.guards.stand_ins import result_of
from compatcheck.source.guards.statement import Statement
from compatcheck.source.guards.values import named_stand_in, stand_in
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.syntax.nodes import DEFINITIONS, IMPORTS, TRIES, bound_name, dotted_name, line_of, names_in
from compatcheck.syntax.suites import Suite, assignments, flattened


def bound_in(suite: Suite) -> dict[str, ast.AST]:
    """Each name that a suite binds, with the alias, definition or value that binds it last."""
    bound: dict[str, ast.AST] = {}
    for statement in flattened(suite):
        if isinstance(statement, IMPORTS):
            bound |= {bound_name(alias): alias for alias in statement.names}
        elif isinstance(statement, DEFINITIONS):
            bound[statement.name] = statement
        bound |= {name: value for target, value in assignments(statement) if (name := dotted_name(target))}
    return bound


def flag_of_source(name: str, source: ast.AST, wanted: ast.AST | None) -> Flag:
    """What `source` makes of a name that the attempt would have bound with `wanted`."""
    is_api = isinstance(wanted, (ast.alias, *DEFINITIONS))
    if isinstance(source, (*DEFINITIONS, ast.Lambda)):
        return Flag(name, result_of(source), True, is_api)
    value = stand_in(source) if isinstance(source, ast.expr) else StandIn.REAL
    if value is StandIn.PASSES or (isinstance(source, ast.alias) and named_stand_in(source.name) is StandIn.PASSES):
        return Flag(name, StandIn.PASSES, True, is_api)
    is_copied_constant = value is StandIn.DUMMY and isinstance(source, (ast.Constant, ast.Tuple, ast.List, ast.Dict))
    return Flag(name, StandIn.REAL if is_copied_constant and is_api else value, False, is_api)


def can_both_run(node: ast.AST, guard: ast.AST, syntax: BoundTree) -> bool:
    """False within the guard, and in a branch that excludes it."""
    way_to_guard = {parent: child for child, parent in syntax.lineage(guard)}
    for child, parent in syntax.lineage(node):
        if parent is guard:
            return False
        if isinstance(parent, ast.If) and parent in way_to_guard:
            return (child in parent.body) == (way_to_guard[parent] in parent.body)
        if isinstance(parent, TRIES) and parent in way_to_guard:
            return isinstance(child, ast.stmt) == isinstance(way_to_guard[parent], ast.stmt)
        if parent in way_to_guard:
            break
    return True


class BindingsOnFailure:
    """`wanted` is what the `skipped` code would have bound, `given` what the handler binds, and `kept` the rest."""

    def __init__(self, guard: Statement, skipped: Suite, handler: Suite, syntax: BoundTree) -> None:
        self._guard = guard
        self._syntax = syntax
        standard = {bound_name(alias) for inner in skipped if isinstance(inner, IMPORTS) for alias in inner.names}
        standard -= {bound_name(alias) for inner in skipped for alias in optional_imports(inner)}
        self.wanted = {name: source for name, source in bound_in(skipped).items() if name not in {"*", *standard}}
        self.given: dict[str, Flag] = {}
        attempted = bound_in(guard.body) | self.wanted
        for name, source in bound_in(handler).items():
            copied = self.given.get(dotted_name(source))
            self.given[name] = (
                copied._replace(name=name) if copied else flag_of_source(name, source, attempted.get(name))
            )

    @cached_property
    def kept(self) -> dict[str, Flag]:
        names = (name for name in self.wanted if name not in self.given)
        return {name: held for name in names if (held := self._before(name, self.wanted[name]))}

    @property
    def missing(self) -> list[Flag]:
        return [each for each in (*self.given.values(), *self.kept.values()) if each.value is not StandIn.REAL]

    @property
    def has_flag(self) -> bool:
        return any(binding.value is StandIn.FALSE and not binding.is_api for binding in self.given.values())

    def _before(self, name: str, wanted: ast.AST) -> Flag | None:
        """What the name held already. None where that is the library itself, or can't be told."""
        earlier = [store for store in self._stores(name) if line_of(store) < self._guard.lineno]
        source = self._source(earlier[-1]) if earlier else None
        if self._is_same_import(source, wanted):
            return None
        if isinstance(wanted, ast.expr) and name in names_in(wanted):
            return None  # as in `model = optimize(model)`
        if isinstance(source, ast.arg):
            return None
        if source is not None:
            return flag_of_source(name, source, wanted)
        if hasattr(builtins, name):
            return Flag(name, StandIn.REAL, is_api=True)
        if "." in name or self._follows_star_import():
            return None
        return Flag(name, StandIn.UNBOUND, is_api=True)

    def is_last_word(self, name: str) -> bool:
        """Whether nothing after the guard binds the name."""
        return all(line_of(store) < self._guard.lineno for store in self._stores(name))

    def later(self, name: str) -> Iterator[ast.AST]:
        """Whatever gives the name a real value later on, or from another function."""
        scope = self._syntax.scope_of(self._guard)
        for store in self._stores(name):
            if line_of(store) > (self._guard.end_lineno or 0) or self._syntax.scope_of(store) is not scope:
                source = self._source(store)
                if self._is_same_import(source, self.wanted.get(name)):
                    continue
                is_made_from_it = isinstance(source, ast.expr) and name in names_in(source)
                is_default = isinstance(source, (ast.BoolOp, ast.IfExp))
                if flag_of_source(name, source, None).value is StandIn.REAL and (is_default or not is_made_from_it):
                    yield store

    def _stores(self, name: str) -> list[ast.AST]:
        home = self._syntax.home_of(name, self._guard)
        return [store for store in self._syntax.stores(name, home) if self._can_run_too(store)]

    def _source(self, store: ast.AST) -> ast.AST:
        if not isinstance(store, ast.expr):
            return store
        return next((v for target, v in assignments(self._syntax.statement_of(store)) if target is store), store)

    def _can_run_too(self, store: ast.AST) -> bool:
        """False within the guard, in a branch that excludes it, and for a bare annotation."""
        parent = self._syntax.parent(store)
        if isinstance(parent, ast.AnnAssign) and parent.value is None:
            return False
        return can_both_run(store, self._guard, self._syntax)

    def _is_same_import(self, first: ast.AST | None, second: ast.AST | None) -> bool:
        if not (isinstance(first, ast.alias) and isinstance(second, ast.alias)):
            return False
        modules = [getattr(self._syntax.parent(alias), "module", None) for alias in (first, second)]
        return modules[0] == modules[1] and (first.name == second.name or not (first.asname or second.asname))

    def _follows_star_import(self) -> bool:
        return any(star.node.lineno < self._guard.lineno for star in self._syntax.index.stars)
