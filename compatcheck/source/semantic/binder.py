"""The walk over statements. Each visit gives the block in which the next statement runs, or None if it never does."""

import ast
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from compatcheck.model.guards import GuardForm
from compatcheck.model.queries import Step
from compatcheck.source.semantic.blocks import (
    AnyPath,
    Attempt,
    AttemptOutcome,
    Binding,
    Block,
    BranchTest,
    Demand,
    Derivation,
    Imported,
    Scope,
    ScopeKind,
    UnknownDependence,
    end_of,
    start_of,
)
from compatcheck.source.semantic.exceptions import caught_by
from compatcheck.source.semantic.expressions import ExpressionBinder
from compatcheck.source.semantic.index import RETURN, ImportedName, SemanticIndex
from compatcheck.source.semantic.vocabulary import (
    DEMANDING_CALL,
    DEMANDING_DECORATOR,
    EXPECTS_FAILURE,
    MISSING_API_ERRORS,
    SET_UP_METHODS,
    SKIPS,
    SKIPS_WHEN,
)
from compatcheck.syntax.nodes import bound_name, last_name, parameters_of, string_of, walk
from compatcheck.syntax.suites import flattened, is_exit


def bind_module(text: str, tree: ast.Module, cell_lines: Sequence[int]) -> SemanticIndex:
    top = Block(None, Scope(ScopeKind.MODULE, tree))
    index = SemanticIndex(top, top, scopes=[top.scope])
    binder = _Binder(text, index)
    # A notebook goes on after a cell that raises.
    for _, cell in groupby(tree.body, lambda statement: bisect_right(cell_lines, statement.lineno)):
        index.end = binder.suite(list(cell), index.end) or index.end
    binder.bind_functions()
    index.settle_declared_names()
    return index


class _Binder(ExpressionBinder):
    def __init__(self, text: str, index: SemanticIndex) -> None:
        super().__init__(text, index)
        self._evaluates_annotations = True
        self._waiting: deque[tuple[Sequence[ast.stmt], Block]] = deque()

    def bind_functions(self) -> None:
        """A function runs after the code around it, so its body is read when all outer names are bound."""
        while self._waiting:
            self.suite(*self._waiting.popleft())

    def suite(self, statements: Sequence[ast.stmt], block: Block | None) -> Block | None:
        for statement in statements:
            if block is None:
                break
            self.index.blocks[statement] = block
            if type(statement) is ast.If:
                self.index.suite_ends[statement] = end_of(statements[-1])
            block = _VISITS.get(type(statement), _Binder._nothing)(self, statement, block)
        return block

    def _nothing(self, node: ast.stmt, block: Block) -> Block:
        return block

    def _import(self, node: ast.Import, block: Block) -> Block:
        for alias in node.names:
            parts = alias.name.split(".")
            bound = Imported(alias.name if alias.asname else parts[0], None)
            block.scope.submodules.update(_packages_of(alias.name))
            self.index.imports.append(ImportedName(alias.name, None, alias.asname or parts[0], alias, block))
            self.bind(alias.asname or parts[0], Binding(block, node, end_of(node), bound))
        return block

    def _import_from(self, node: ast.ImportFrom, block: Block) -> Block:
        module = "." * node.level + (node.module or "")
        for alias in node.names:
            name = "" if alias.name == "*" else alias.asname or alias.name
            self.index.imports.append(imported := ImportedName(module, alias.name, name, alias, block))
            if name:
                self.bind(name, Binding(block, node, end_of(node), Imported(module, alias.name)))
            else:
                self.index.stars.append(imported)
            if alias.asname:
                self.aliases[alias.asname] = alias.name
            if (module, alias.name) == ("__future__", "annotations"):
                self._evaluates_annotations = False
        return block

    def _expression(self, node: ast.Expr, block: Block) -> Block | None:
        self.scan(block, node.value)
        return None if is_exit(node.value) else self._after_call(node.value, block)

    def _after_call(self, value: ast.expr, block: Block) -> Block:
        if isinstance(value, ast.Call) and DEMANDING_CALL.match(self.called(value)):
            return block.child(Demand(value, block))
        return block

    def _assign(self, node: ast.Assign, block: Block) -> Block:
        self.scan(block, node.value)
        binding = Binding(block, node, end_of(node), node.value)
        for target in node.targets:
            self.assign(target, binding)
        if last_name(node.targets[0]) == "pytestmark":
            return self._marked(node.value.elts if isinstance(node.value, ast.List) else [node.value], block)
        return self._after_call(node.value, block) if self.called(node.value) == "importorskip" else block

    def _annotated_assign(self, node: ast.AnnAssign, block: Block) -> Block:
        if block.scope.kind is not ScopeKind.FUNCTION:
            self._annotations(block, [node.annotation])
        if node.value:
            self.scan(block, node.value)
            self.assign(node.target, Binding(block, node, end_of(node), node.value))
        return block

    def _annotations(self, block: Block, annotations: list[ast.expr | None]) -> None:
        if self._evaluates_annotations and any(annotations):
            inner = block.child()
            inner.annotation = True
            self.scan(inner, *annotations)

    def _augmented_assign(self, node: ast.AugAssign, block: Block) -> Block:
        self.scan(block, node.target, node.value)
        if isinstance(node.target, ast.Name):
            self.forget(node.target, block, end_of(node), Derivation(node.target, block, ()))
        return block

    def _delete(self, node: ast.Delete, block: Block) -> Block:
        self.scan(block, *node.targets)
        return block

    def _declare(self, node: ast.Global | ast.Nonlocal, block: Block) -> Block:
        block.scope.declared.update(dict.fromkeys(node.names, type(node)))
        return block

    def _return(self, node: ast.Return, block: Block) -> None:
        self.scan(block, node.value)
        self.bind(RETURN, Binding(block, node, end_of(node), node.value))

    def _raise(self, node: ast.Raise, block: Block) -> None:
        self.scan(block, node.exc, node.cause)

    def _jump(self, node: ast.Break | ast.Continue, block: Block) -> None:
        return None

    def _assert(self, node: ast.Assert, block: Block) -> Block | None:
        self.scan(block, node.test)
        if node.msg and (failed := self.branch(node.test, block, False)):
            self.scan(failed, node.msg)
        return self.branch(node.test, block, True)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef, block: Block) -> Block:
        self.scan(block, *node.decorator_list)
        self._annotations(block, [*(parameter.annotation for parameter in parameters_of(node.args)), node.returns])
        return self._define(node, block, self.enter_function(block, node, node.args, node.name))

    def _class(self, node: ast.ClassDef, block: Block) -> Block:
        self.scan(block, *node.decorator_list, *node.bases, *(keyword.value for keyword in node.keywords))
        return self._define(node, block, self.enter(block, ScopeKind.CLASS, node, node.name))

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, block: Block, inner: Block) -> Block:
        self.index.wrapped.update(dict.fromkeys(node.decorator_list, node))
        start = self._marked(node.decorator_list, block, inner)
        if isinstance(node, ast.ClassDef):
            skip = next(_skips_in_set_up(node), None)
            self.suite(node.body, start.child(Demand(skip, block)) if skip else start)
        else:
            self._waiting.append((node.body, start))
        self.bind(node.name, Binding(block, node, end_of(node), inner.scope))
        return block

    def _marked(self, marks: Sequence[ast.expr], around: Block, inner: Block | None = None) -> Block:
        """Tests are skipped by their decorators."""
        block = inner or around
        for written in marks:
            mark = self.index.mark_behind(written)
            name = self.called(mark)
            if name in SKIPS_WHEN and (test := _skip_test(mark)) and not isinstance(test, ast.Constant):
                block = block.child(BranchTest(test, around, not SKIPS_WHEN[name]))
            elif DEMANDING_DECORATOR.match(name) or (name == "parametrize" and _has_marked_cases(mark)):
                block = block.child(Demand(mark, around))
        return block

    def _if(self, node: ast.If, block: Block) -> Block | None:
        self.scan(block, node.test)
        starts = [self.branch(node.test, block, True), self.branch(node.test, block, False)]
        if starts[0] is None:
            self._typing_imports(node.body)
        elif _is_main_test(node.test):
            starts[0].import_time = False
        return _join(block, starts, [self.suite(node.body, starts[0]), self.suite(node.orelse, starts[1])])

    def _typing_imports(self, statements: Sequence[ast.stmt]) -> None:
        """They never run, but annotations may name what they bind."""
        for node in flattened(statements):
            for alias in node.names if isinstance(node, (ast.Import, ast.ImportFrom)) else ():
                if isinstance(node, ast.ImportFrom):
                    imported = Imported("." * node.level + (node.module or ""), alias.name)
                else:
                    imported = Imported(alias.name if alias.asname else bound_name(alias), None)
                    self.index.typing_submodules.update(_packages_of(alias.name))
                if self.index.typing_imports.setdefault(bound_name(alias), imported) != imported:
                    self.index.typing_imports[bound_name(alias)] = Imported("typing", "Any")

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While, block: Block) -> Block:
        inner = block.child()
        inner.loop, inner.starts_loop = block.loop or node, True
        if isinstance(node, ast.While):
            self.scan(inner, node.test)
            self.suite(node.body, self.branch(node.test, inner, True))
        else:
            self.scan(block, node.iter)
            step = Step.ASYNC_ITERATE if isinstance(node, ast.AsyncFor) else Step.ITERATE
            self.forget(node.target, inner, end_of(node.iter), Derivation(node.iter, block, (step,)))
            self.suite(node.body, inner)
        self.suite(node.orelse, block.child())
        return block

    def _match(self, node: ast.Match, block: Block) -> Block:
        self.scan(block, node.subject)
        for case in node.cases:
            inner = block.child(UnknownDependence((BranchTest(node.subject, block, True),)))
            for part in ast.walk(case.pattern):
                if name := getattr(part, "name", None) or getattr(part, "rest", None):
                    self.bind(name, Binding(inner, part, end_of(case.pattern)))
                elif isinstance(part, (ast.MatchValue, ast.MatchClass)):
                    self.scan(inner, part.value if isinstance(part, ast.MatchValue) else part.cls)
            self.scan(inner, case.guard)
            self.suite(case.body, self.branch(case.guard, inner, True) if case.guard else inner)
        return block

    def _with(self, node: ast.With | ast.AsyncWith, block: Block) -> Block:
        suppressed: list[ast.expr] = []
        inner = block
        for item in node.items:
            manager = item.context_expr
            self.scan(block, manager)
            self.index.wrapped[manager] = node
            if item.optional_vars:
                step = Step.ASYNC_ENTER if isinstance(node, ast.AsyncWith) else Step.ENTER
                entered = Derivation(manager, block, (step,))
                self.forget(item.optional_vars, block, end_of(manager), entered)
            if isinstance(manager, ast.Call) and self.called(manager) == "suppress":
                suppressed += manager.args
            elif isinstance(manager, ast.Call) and self.called(manager) in EXPECTS_FAILURE:
                inner = inner.child(
                    Demand(manager, block) if caught_by(manager.args[:1], block.scope) & MISSING_API_ERRORS else None
                )
        if suppressed:
            inner = self._attempt(Attempt(node, GuardForm.SUPPRESS, block, caught_by(suppressed, block.scope)), inner)
        end = self.suite(node.body, inner)
        return end if end and inner is block else block

    def _attempt(self, attempt: Attempt, block: Block) -> Block:
        self.index.attempts.append(attempt)
        inner = block.child()
        inner.attempts = (attempt, *block.attempts)
        return inner

    def _try(self, node: ast.Try | ast.TryStar, block: Block) -> Block | None:
        end = self._try_and_handlers(node, block) if node.handlers else self.suite(node.body, block.child())
        return end if self.suite(node.finalbody, block.child()) else None

    def _try_and_handlers(self, node: ast.Try | ast.TryStar, block: Block) -> Block | None:
        attempt = Attempt(
            node, GuardForm.TRY, block, caught_by((handler.type for handler in node.handlers), block.scope)
        )
        inner = self._attempt(attempt, block)
        body_end = self.suite(node.body, inner)
        # A test in the attempt that raises, such as an `assert` on a version, leads to the handlers too.
        raised = UnknownDependence(body_end.requirements_beyond(inner) if body_end else ())
        starts: list[Block | None] = []
        ends = []
        for handler in node.handlers:
            self.scan(block, handler.type)
            start = block.child(raised)
            if caught_by([handler.type], block.scope) & MISSING_API_ERRORS:
                start = start.child(AttemptOutcome(attempt, False))
            if handler.name:
                self.bind(
                    handler.name,
                    Binding(start, handler if isinstance(node, ast.Try) else node, start_of(handler.body[0])),
                )
            starts.append(start)
            ends.append(self.suite(handler.body, start))
        passed = body_end.child(AttemptOutcome(attempt, True)) if body_end else None
        if passed:
            passed.attempts = block.attempts
        return _join(block, [*starts, passed], [*ends, self.suite(node.orelse, passed)])


def _packages_of(module: str) -> list[str]:
    """`a.b` and `a.b.c` for `a.b.c`."""
    parts = module.split(".")
    return [".".join(parts[:end]) for end in range(2, len(parts) + 1)]


def _join(block: Block, starts: Sequence[Block | None], ends: Sequence[Block | None]) -> Block | None:
    """Where code goes on after branches that began in `block`."""
    live = [end for end in ends if end]
    if len(live) <= 1:
        return live[0] if live else None
    if len(live) == len(ends) and all(start is end for start, end in zip(starts, ends, strict=True)):
        return block
    return block.child(AnyPath(tuple(end.requirements_beyond(block) for end in live)))


def _skip_test(mark: ast.expr) -> ast.expr | None:
    """None also for a test that is written as a string."""
    if not isinstance(mark, ast.Call):
        return None
    tests = [*mark.args, *(keyword.value for keyword in mark.keywords if keyword.arg == "condition")]
    return tests[0] if tests and string_of(tests[0]) is None else None


def _skips_in_set_up(node: ast.ClassDef) -> Iterator[ast.Call]:
    """Each may keep every test of the class from running."""
    for method in node.body:
        if getattr(method, "name", "") in SET_UP_METHODS:
            yield from (each for each in walk(method) if isinstance(each, ast.Call) and last_name(each) in SKIPS)


def _has_marked_cases(mark: ast.expr) -> bool:
    return any(isinstance(node, ast.keyword) and node.arg == "marks" for node in ast.walk(mark))


def _is_main_test(test: ast.expr) -> bool:
    return (
        isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.Eq)
        and {last_name(side) or string_of(side) for side in (test.left, *test.comparators)} == {"__name__", "__main__"}
    )


_VISITS: dict[type, Callable[[_Binder, Any, Block], Block | None]] = {
    ast.Import: _Binder._import,
    ast.ImportFrom: _Binder._import_from,
    ast.Expr: _Binder._expression,
    ast.Assign: _Binder._assign,
    ast.AnnAssign: _Binder._annotated_assign,
    ast.AugAssign: _Binder._augmented_assign,
    ast.Delete: _Binder._delete,
    ast.Return: _Binder._return,
    ast.Raise: _Binder._raise,
    ast.Assert: _Binder._assert,
    ast.ClassDef: _Binder._class,
    ast.If: _Binder._if,
    ast.Match: _Binder._match,
    **dict.fromkeys([ast.Global, ast.Nonlocal], _Binder._declare),
    **dict.fromkeys([ast.Break, ast.Continue], _Binder._jump),
    **dict.fromkeys([ast.FunctionDef, ast.AsyncFunctionDef], _Binder._function),
    **dict.fromkeys([ast.For, ast.AsyncFor, ast.While], _Binder._loop),
    **dict.fromkeys([ast.With, ast.AsyncWith], _Binder._with),
    **dict.fromkeys([ast.Try, ast.TryStar], _Binder._try),
}
