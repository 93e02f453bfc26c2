"""Reads the guards of one file: their handlers, and all that the file shows of their fallbacks."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence

from compatcheck.model.guards import (
    IMPORT_ERRORS,
    Guard,
    GuardForm,
    GuardId,
    GuardSite,
    Handler,
    HandlerSummary,
    top_level_names,
)
from compatcheck.source.guards.delegates import without_delegates
from compatcheck.source.guards.gates import gates_around
from compatcheck.source.guards.handlers import HandlerReader
from compatcheck.source.guards.losses import is_optional
from compatcheck.source.guards.probes import probe_summary, probed
from compatcheck.source.guards.statement import Statement, StatementMemo, bare_statement, statement_of
from compatcheck.source.semantic.bound_tree import BoundTree
from compatcheck.source.semantic.exceptions import resolved_classes
from compatcheck.support import codec
from compatcheck.syntax.nodes import TRIES
from compatcheck.syntax.suites import Suite

_PROBES_ABSORB = {GuardForm.HASATTR: ("AttributeError",), GuardForm.GETATTR: ("AttributeError",)}
_ABOUT_VERSIONS = re.compile(r"\b(old|older|new|newer|versions?|removed|added|legacy|deprecated)\b|\d\.\d", re.I)
_UNREAD = HandlerSummary(replaced=True)  # of a guard that can't be judged, no fault is claimed


def read_guards(syntax: BoundTree, sites: Sequence[GuardSite], memo: StatementMemo) -> tuple[Guard, ...]:
    """One guard for each site, in their order."""
    if not sites:
        return ()
    nearby = syntax.nodes_on(sorted({site.id[0] for site in sites}))
    # Where calls start at one place, as in `getattr(...)()`, the innermost comes last.
    nodes = {syntax.start(node): node for node in nearby if isinstance(node, Statement | ast.Call)}
    importing: dict[ast.AST, GuardId] = {
        nodes[site.id]: site.id for site in sites if site.has_import and site.id in nodes
    }
    return tuple(_read(site, nodes.get(site.id), importing, syntax, memo) for site in sites)


def _read(
    site: GuardSite, node: ast.AST | None, importing: Mapping[ast.AST, GuardId], syntax: BoundTree, memo: StatementMemo
) -> Guard:
    try:
        if isinstance(node, ast.Call):
            handler = Handler(*syntax.first_line_of(node), _PROBES_ABSORB.get(site.form, ("ImportError",)))
            return Guard(
                site,
                (handler,),
                "",
                probed(node),
                _with_gate_placed(probe_summary(node, site.form, syntax), node, syntax),
            )
        if isinstance(node, Statement):
            return _read_statement(site, node, importing, syntax, memo)
    except RecursionError:
        pass
    return Guard(site, (Handler(*site.id, site.id[1] + 1, ("BaseException",)),), summary=_UNREAD)


def _read_statement(
    site: GuardSite, statement: Statement, importing: Mapping[ast.AST, GuardId], syntax: BoundTree, memo: StatementMemo
) -> Guard:
    parts = statement_of(statement, syntax, memo) if site.has_import else bare_statement(statement)
    clauses: Sequence[ast.ExceptHandler | None] = statement.handlers if isinstance(statement, TRIES) else [None]
    handlers = tuple(
        Handler(
            *syntax.first_line_of(clause or statement),
            resolved_classes(spelled, syntax.scope_at(statement)),
            syntax.first_line_of(clause.body[0]) if clause else None,
        )
        for clause, spelled in zip(clauses, parts.caught, strict=True)
    )
    imports = tuple(dict.fromkeys(filter(is_optional, parts.imports)))
    position = _taker(handlers, site.has_import)
    if position is None:
        return Guard(site, handlers, "", imports, HandlerSummary(handler=None, loud=True))
    # A handler that takes every error hides more than the versions that its comment speaks of.
    explained = not handlers[position].takes() and any(map(_ABOUT_VERSIONS.search, parts.comments))
    shape = codec.digest(imports, parts.caught, [ast.dump(c) for c in clauses if c]) if imports else ""
    clause = clauses[position]

    def summary_with(handler: Suite) -> HandlerSummary:
        reader = HandlerReader(
            statement, handler, clause.name if clause else None, top_level_names(imports), importing, syntax
        )
        return _with_gate_placed(reader.summary(), statement, syntax)._replace(handler=position, explained=explained)

    body = clause.body if clause else ()
    delegates, idle = without_delegates(body, syntax)
    return Guard(
        site, handlers, shape, imports, summary_with(body), delegates, summary_with(idle) if delegates else None
    )


def _with_gate_placed(summary: HandlerSummary, guard: Statement | ast.Call, syntax: BoundTree) -> HandlerSummary:
    if summary.gate is None:
        return summary
    tests = (syntax.first_line_of(gating.test) for gate, gating in gates_around(guard, syntax) if gate == summary.gate)
    return summary._replace(gate_at=next(tests, None) or syntax.nearest(summary.gate, guard.lineno))


def _taker(handlers: Sequence[Handler], has_import: bool) -> int | None:
    """The position of the handler that a missing API leads to."""
    failures: list[Collection[str]] = [IMPORT_ERRORS, ("AttributeError",), ("TypeError",)]
    for failure in failures if has_import else [*failures[1:], IMPORT_ERRORS]:
        for position, handler in enumerate(handlers):
            if handler.takes(*failure):
                return position
    return None
