"""The question of the `api` command."""

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from compatcheck.index.config import index_config
from compatcheck.lookup.providers import undeclared_requirement
from compatcheck.lookup.releases.history import Releases
from compatcheck.lookup.requests import InstallRequest
from compatcheck.lookup.session import LookupSession
from compatcheck.model.findings import ReleaseSpan
from compatcheck.pins.model import DeclarationScope
from compatcheck.settings.model import Settings
from compatcheck.support.errors import CompatcheckError


def spans_of(
    text: str, dotted_name: str, scope: DeclarationScope, settings: Settings, session: LookupSession
) -> tuple[ReleaseSpan, ...]:
    """The project's own declaration of the distribution, if it has one, only says which index to ask."""
    parsed = Requirement(text)
    if parsed.url:
        raise CompatcheckError("a direct reference is one release and has no history: give a name, such as 'kit>=1.0'")
    name, specifier = canonicalize_name(parsed.name), str(parsed.specifier)
    declared = next(
        (
            requirement
            for requirement in scope.requirements
            if requirement.name == name and not requirement.decided_by.url
        ),
        undeclared_requirement(name),
    )
    requirement = replace(declared, specifier=specifier)
    request = InstallRequest((requirement,), (), (), index_config(settings, scope))
    return Releases(session.engine(), session.results, request, requirement).spans(specifier, dotted_name)
