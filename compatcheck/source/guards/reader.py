"""Reads the guards of one file: their handlers, and all that the file shows of their fallbacks."""

import ast
import re
from collections.abc import Collection, Mapping, Sequence

from compatcheck.model.guards import (
    IMPORT_ERRORS,
    Conduct,
    Guard,
    GuardForm,
    GuardId,
    GuardSite,
    Handler,
    top_level_names,
)
from compatcheck.source.guards.attempts import Attempt
from compatcheck.source.guards.gates import gates_around
from compatcheck.source.guards.outline import OutlineMemo, bare_outline, outline_of, really_caught
from compatcheck.source.guards.probes import probe_conduct, probed
from compatcheck.source.guards.syntax import TRIES, FileSyntax, Statement
from compatcheck.source.guards.work import is_optional
from compatcheck.support import codec

_PROBES_ABSORB = {GuardForm.HASATTR: ("AttributeError",), GuardForm.GETATTR: ("AttributeError",)}
_ABOUT_VERSIONS = re.compile(r"\b(old|older|new|newer|versions?|removed|added|legacy|deprecated)\b|\d\.\d", re.I)
_UNREAD = Conduct(replaced=True)  # of a guard that can't be judged, no fault is claimed


def read_guards(syntax: FileSyntax, sites: Sequence[GuardSite], memo: OutlineMemo) -> tuple[Guard, ...]:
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
    site: GuardSite, node: ast.AST | None, importing: Mapping[ast.AST, GuardId], syntax: FileSyntax, memo: OutlineMemo
) -> Guard:
    try:
        if isinstance(node, ast.Call):
            handler = Handler(*syntax.first_line_of(node), _PROBES_ABSORB.get(site.form, ("ImportError",)))
            return Guard(
                site,
                (handler,),
                "",
                probed(node),
                _with_gate_placed(probe_conduct(node, site.form, syntax), node, syntax),
            )
        if isinstance(node, Statement):
            return _read_statement(site, node, importing, syntax, memo)
    except RecursionError:
        pass
    return Guard(site, (Handler(*site.id, site.id[1] + 1, ("BaseException",)),), conduct=_UNREAD)


def _read_statement(
    site: GuardSite, statement: Statement, importing: Mapping[ast.AST, GuardId], syntax: FileSyntax, memo: OutlineMemo
) -> Guard:
    outline = outline_of(statement, syntax, memo) if site.has_import else bare_outline(statement)
    clauses: Sequence[ast.ExceptHandler | None] = statement.handlers if isinstance(statement, TRIES) else [None]
    handlers = tuple(
        Handler(
            *syntax.first_line_of(clause or statement),
            really_caught(spelled, statement, syntax),
            syntax.first_line_of(clause.body[0]) if clause else None,
        )
        for clause, spelled in zip(clauses, outline.caught, strict=True)
    )
    imports = tuple(dict.fromkeys(filter(is_optional, outline.imports)))
    position = _taker(handlers, site.has_import)
    if position is None:
        return Guard(site, handlers, "", imports, Conduct(handler=None, loud=True))
    conduct = Attempt(statement, clauses[position], top_level_names(imports), importing, syntax).conduct()
    conduct = _with_gate_placed(conduct, statement, syntax)
    # A handler that takes every error hides more than the versions that its comment speaks of.
    explained = not handlers[position].takes() and any(map(_ABOUT_VERSIONS.search, outline.comments))
    shape = codec.digest(imports, outline.caught, [ast.dump(c) for c in clauses if c]) if imports else ""
    return Guard(site, handlers, shape, imports, conduct._replace(handler=position, explained=explained))


def _with_gate_placed(conduct: Conduct, guard: Statement | ast.Call, syntax: FileSyntax) -> Conduct:
    if conduct.gate is None:
        return conduct
    tests = (syntax.first_line_of(gating.test) for gate, gating in gates_around(guard, syntax) if gate == conduct.gate)
    return conduct._replace(gate_at=next(tests, None) or syntax.nearest(conduct.gate, guard.lineno))


def _taker(handlers: Sequence[Handler], has_import: bool) -> int | None:
    """The position of the handler that a missing API leads to."""
    failures: list[Collection[str]] = [IMPORT_ERRORS, ("AttributeError",), ("TypeError",)]
    for failure in failures if has_import else [*failures[1:], IMPORT_ERRORS]:
        for position, handler in enumerate(handlers):
            if handler.takes(*failure):
                return position
    return None
