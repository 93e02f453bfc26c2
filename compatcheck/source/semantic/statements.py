"""The walk over statements. Each visit gives the region in which the next statement runs, or None if it never does."""

import ast
from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from compatcheck.model.guards import GuardForm
from compatcheck.source.semantic.expressions import ExpressionWalker
from compatcheck.source.semantic.outline import RETURN, ImportedName, Outline
from compatcheck.source.semantic.regions import (
    AnyPath,
    Attempt,
    Binding,
    Demand,
    Derivation,
    Doubt,
    Imported,
    Outcome,
    Region,
    Scope,
    ScopeKind,
    Test,
    end_of,
    start_of,
)
from compatcheck.source.semantic.syntax import dotted_name, exception_names, last_name, parameters_of, string_of
from compatcheck.source.semantic.vocabulary import (
    DEMANDING_CALL,
    DEMANDING_DECORATOR,
    EXITS,
    EXPECTS_FAILURE,
    MISSING_API_ERRORS,
    SKIPS_WHEN,
)


def outline_of(text: str, tree: ast.Module, cell_lines: Sequence[int]) -> Outline:
    top = Region(None, Scope(ScopeKind.MODULE, tree))
    outline = Outline(top, top, scopes=[top.scope])
    walker = _Walker(text, outline)
    # A notebook goes on after a cell that raises.
    for _, cell in groupby(tree.body, lambda statement: bisect_right(cell_lines, statement.lineno)):
        outline.end = walker.block(list(cell), outline.end) or outline.end
    outline.settle_declared_names()
    return outline


class _Walker(ExpressionWalker):
    def __init__(self, text: str, outline: Outline) -> None:
        super().__init__(text, outline)
        self._evaluates_annotations = True

    def block(self, statements: Sequence[ast.stmt], region: Region | None) -> Region | None:
        for statement in statements:
            if region is None:
                break
            self.outline.regions[statement] = region
            region = _VISITS.get(type(statement), _Walker._nothing)(self, statement, region)
        return region

    def _nothing(self, node: ast.stmt, region: Region) -> Region:
        return region

    def _import(self, node: ast.Import, region: Region) -> Region:
        for alias in node.names:
            parts = alias.name.split(".")
            bound = Imported(alias.name if alias.asname else parts[0], None)
            region.scope.submodules.update(".".join(parts[:end]) for end in range(2, len(parts) + 1))
            self.outline.imports.append(ImportedName(alias.name, None, alias.asname or parts[0], alias, region))
            self.bind(alias.asname or parts[0], Binding(region, node, end_of(node), bound))
        return region

    def _import_from(self, node: ast.ImportFrom, region: Region) -> Region:
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            name = "" if alias.name == "*" else alias.asname or alias.name
            self.outline.imports.append(imported := ImportedName(module, alias.name, name, alias, region))
            if name:
                self.bind(name, Binding(region, node, end_of(node), Imported(module, alias.name)))
            else:
                self.outline.stars.append(imported)
            if alias.asname:
                self.aliases[alias.asname] = alias.name
            if (module, alias.name) == ("__future__", "annotations"):
                self._evaluates_annotations = False
        return region

    def _expression(self, node: ast.Expr, region: Region) -> Region | None:
        self.scan(region, node.value)
        if isinstance(node.value, ast.Call) and last_name(node.value) in _EXIT_NAMES:
            return None if dotted_name(node.value.func) in EXITS else region
        return self._after_call(node.value, region)

    def _after_call(self, value: ast.expr, region: Region) -> Region:
        if isinstance(value, ast.Call) and DEMANDING_CALL.match(self.called(value)):
            return region.child(Demand(value, region))
        return region

    def _assign(self, node: ast.Assign, region: Region) -> Region:
        self.scan(region, node.value)
        binding = Binding(region, node, end_of(node), node.value)
        for target in node.targets:
            self.assign(target, binding)
        if last_name(node.targets[0]) == "pytestmark":
            return self._marked(node.value.elts if isinstance(node.value, ast.List) else [node.value], region)
        return self._after_call(node.value, region) if self.called(node.value) == "importorskip" else region

    def _annotated_assign(self, node: ast.AnnAssign, region: Region) -> Region:
        if region.scope.kind is not ScopeKind.FUNCTION:
            self._annotations(region, [node.annotation])
        if node.value:
            self.scan(region, node.value)
            self.assign(node.target, Binding(region, node, end_of(node), node.value))
        return region

    def _annotations(self, region: Region, annotations: list[ast.expr | None]) -> None:
        if self._evaluates_annotations and any(annotations):
            inner = region.child()
            inner.annotation = True
            self.scan(inner, *annotations)

    def _augmented_assign(self, node: ast.AugAssign, region: Region) -> Region:
        self.scan(region, node.target, node.value)
        if isinstance(node.target, ast.Name):
            self.forget(node.target, region, end_of(node), Derivation(node.target, region, "", "an operator"))
        return region

    def _delete(self, node: ast.Delete, region: Region) -> Region:
        self.scan(region, *node.targets)
        return region

    def _declare(self, node: ast.Global | ast.Nonlocal, region: Region) -> Region:
        region.scope.declared.update(dict.fromkeys(node.names, type(node)))
        return region

    def _return(self, node: ast.Return, region: Region) -> None:
        self.scan(region, node.value)
        self.bind(RETURN, Binding(region, node, end_of(node), node.value))

    def _raise(self, node: ast.Raise, region: Region) -> None:
        self.scan(region, node.exc, node.cause)

    def _jump(self, node: ast.Break | ast.Continue, region: Region) -> None:
        return None

    def _assert(self, node: ast.Assert, region: Region) -> Region | None:
        self.scan(region, node.test)
        if node.msg and (failed := self.branch(node.test, region, False)):
            self.scan(failed, node.msg)
        return self.branch(node.test, region, True)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, region: Region) -> Region:
        self.scan(region, *node.decorator_list)
        self._annotations(region, [*(parameter.annotation for parameter in parameters_of(node.args)), node.returns])
        return self._define(node, region, self.enter_function(region, node, node.args, node.name))

    def _class(self, node: ast.ClassDef, region: Region) -> Region:
        self.scan(region, *node.decorator_list, *node.bases, *(keyword.value for keyword in node.keywords))
        return self._define(node, region, self.enter(region, ScopeKind.CLASS, node, node.name))

    def _define(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, region: Region, inner: Region
    ) -> Region:
        self.outline.wrapped.update(dict.fromkeys(node.decorator_list, node))
        self.block(node.body, self._marked(node.decorator_list, region, inner))
        self.bind(node.name, Binding(region, node, end_of(node), inner.scope))
        return region

    def _marked(self, marks: Sequence[ast.expr], around: Region, inner: Region | None = None) -> Region:
        """Tests are skipped by their decorators."""
        region = inner or around
        for written in marks:
            named = self.outline.top.scope.bindings.get(written.id) if isinstance(written, ast.Name) else None
            mark = named[-1].value if named and isinstance(named[-1].value, ast.Call) else written
            name = self.called(mark)
            if name in SKIPS_WHEN and (test := _skip_test(mark)):
                region = region.child(Test(test, around, not SKIPS_WHEN[name]))
            elif DEMANDING_DECORATOR.match(name) or (name == "parametrize" and _has_marked_cases(mark)):
                region = region.child(Demand(mark, around))
        return region

    def _if(self, node: ast.If, region: Region) -> Region | None:
        self.scan(region, node.test)
        starts = [self.branch(node.test, region, True), self.branch(node.test, region, False)]
        if starts[0] and _is_main_test(node.test):
            starts[0].import_time = False
        return _join(region, starts, [self.block(node.body, starts[0]), self.block(node.orelse, starts[1])])

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, region: Region) -> Region:
        inner = region.child()
        inner.loop, inner.starts_loop = region.loop or node, True
        if isinstance(node, ast.While):
            self.scan(inner, node.test)
            self.block(node.body, self.branch(node.test, inner, True))
        else:
            self.scan(region, node.iter)
            self.forget(node.target, inner, end_of(node.iter), Derivation(node.iter, region, "[]", "a loop"))
            self.block(node.body, inner)
        self.block(node.orelse, region.child())
        return region

    def _match(self, node: ast.Match, region: Region) -> Region:
        self.scan(region, node.subject)
        for case in node.cases:
            inner = region.child(Doubt((Test(node.subject, region, True),)))
            for part in ast.walk(case.pattern):
                if name := getattr(part, "name", None) or getattr(part, "rest", None):
                    self.bind(name, Binding(inner, part, end_of(case.pattern)))
                elif isinstance(part, (ast.MatchValue, ast.MatchClass)):
                    self.scan(inner, part.value if isinstance(part, ast.MatchValue) else part.cls)
            self.scan(inner, case.guard)
            self.block(case.body, self.branch(case.guard, inner, True) if case.guard else inner)
        return region

    def _with(self, node: ast.With | ast.AsyncWith, region: Region) -> Region:
        suppressed: list[ast.expr] = []
        inner = region
        for item in node.items:
            manager = item.context_expr
            self.scan(region, manager)
            self.outline.wrapped[manager] = node
            if item.optional_vars:
                step = ".__aenter__()" if isinstance(node, ast.AsyncWith) else ".__enter__()"
                entered = Derivation(manager, region, step, "a `with` statement")
                self.forget(item.optional_vars, region, end_of(manager), entered)
            if isinstance(manager, ast.Call) and self.called(manager) == "suppress":
                suppressed += manager.args
            elif isinstance(manager, ast.Call) and self.called(manager) in EXPECTS_FAILURE:
                inner = inner.child(
                    Demand(manager, region) if exception_names(manager.args[:1]) & MISSING_API_ERRORS else None
                )
        if suppressed:
            inner = self._attempt(Attempt(node, GuardForm.SUPPRESS, region, exception_names(suppressed)), inner)
        end = self.block(node.body, inner)
        return end if end and inner is region else region

    def _attempt(self, attempt: Attempt, region: Region) -> Region:
        self.outline.attempts.append(attempt)
        inner = region.child()
        inner.attempts = (attempt, *region.attempts)
        return inner

    def _try(self, node: ast.Try | ast.TryStar, region: Region) -> Region | None:
        end = self._try_and_handlers(node, region) if node.handlers else self.block(node.body, region.child())
        return end if self.block(node.finalbody, region.child()) else None

    def _try_and_handlers(self, node: ast.Try | ast.TryStar, region: Region) -> Region | None:
        attempt = Attempt(node, GuardForm.TRY, region, exception_names(handler.type for handler in node.handlers))
        inner = self._attempt(attempt, region)
        body_end = self.block(node.body, inner)
        # A test in the attempt that raises, such as an `assert` on a version, leads to the handlers too.
        raised = Doubt(body_end.requirements_beyond(inner) if body_end else ())
        starts: list[Region | None] = []
        ends = []
        for handler in node.handlers:
            self.scan(region, handler.type)
            start = region.child(raised)
            if exception_names([handler.type]) & MISSING_API_ERRORS:
                start = start.child(Outcome(attempt, False))
            if handler.name:
                self.bind(handler.name, Binding(start, handler, start_of(handler.body[0])))
            starts.append(start)
            ends.append(self.block(handler.body, start))
        passed = body_end.child(Outcome(attempt, True)) if body_end else None
        if passed:
            passed.attempts = region.attempts
        return _join(region, [*starts, passed], [*ends, self.block(node.orelse, passed)])


def _join(region: Region, starts: Sequence[Region | None], ends: Sequence[Region | None]) -> Region | None:
    """Where code goes on after branches that began in `region`."""
    live = [end for end in ends if end]
    if len(live) <= 1:
        return live[0] if live else None
    if len(live) == len(ends) and all(start is end for start, end in zip(starts, ends, strict=True)):
        return region
    return region.child(AnyPath(tuple(end.requirements_beyond(region) for end in live)))


def _skip_test(mark: ast.expr) -> ast.expr | None:
    """None also for a test that is written as a string."""
    if not isinstance(mark, ast.Call):
        return None
    tests = [*mark.args, *(keyword.value for keyword in mark.keywords if keyword.arg == "condition")]
    return tests[0] if tests and string_of(tests[0]) is None else None


def _has_marked_cases(mark: ast.expr) -> bool:
    return any(isinstance(node, ast.keyword) and node.arg == "marks" for node in ast.walk(mark))


def _is_main_test(test: ast.expr) -> bool:
    return (
        isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.Eq)
        and {last_name(side) or string_of(side) for side in (test.left, *test.comparators)} == {"__name__", "__main__"}
    )


_EXIT_NAMES = {name.rpartition(".")[2] for name in EXITS}
_VISITS: dict[type, Callable[[_Walker, Any, Region], Region | None]] = {
    ast.Import: _Walker._import,
    ast.ImportFrom: _Walker._import_from,
    ast.Expr: _Walker._expression,
    ast.Assign: _Walker._assign,
    ast.AnnAssign: _Walker._annotated_assign,
    ast.AugAssign: _Walker._augmented_assign,
    ast.Delete: _Walker._delete,
    ast.Return: _Walker._return,
    ast.Raise: _Walker._raise,
    ast.Assert: _Walker._assert,
    ast.ClassDef: _Walker._class,
    ast.If: _Walker._if,
    ast.Match: _Walker._match,
    **dict.fromkeys([ast.Global, ast.Nonlocal], _Walker._declare),
    **dict.fromkeys([ast.Break, ast.Continue], _Walker._jump),
    **dict.fromkeys([ast.FunctionDef, ast.AsyncFunctionDef], _Walker._function),
    **dict.fromkeys([ast.For, ast.AsyncFor, ast.While], _Walker._loop),
    **dict.fromkeys([ast.With, ast.AsyncWith], _Walker._with),
    **dict.fromkeys([ast.Try, ast.TryStar], _Walker._try),
}
