"""The part of the log that is the same whether a result is worked out or comes from the cache."""

import logging
from collections.abc import Iterable

from compatcheck.model.findings import Place, Unverified
from compatcheck.model.target import Target
from compatcheck.pins.model import Declarations

log = logging.getLogger(__name__)


def log_pins(target: Target, declarations: Declarations) -> None:
    log.debug("target: Python %s on %s", target.python_version, target.platform)
    for scope in declarations.scopes:
        for requirement in scope.requirements:
            version = (
                " by direct reference" if requirement.decided_by.url else requirement.specifier
            )  # its URL may hold a token
            alternative = f" for {requirement.alternative}" if requirement.alternative else ""
            log.debug(
                "pin: %s%s at %s wins in %s%s",
                requirement.name,
                version,
                requirement.decided_by.place,
                scope.path,
                alternative,
            )


def log_reuse(is_reused: bool) -> None:
    log.debug("cache: whole result: %s", "hit" if is_reused else "missed")


def log_unverified(uses: Iterable[Unverified]) -> None:
    for use in uses if log.isEnabledFor(logging.DEBUG) else ():
        log.debug("unknown: %s at %s: %s", use.api, Place(use.path, use.line, cell=use.cell), use.reason)
