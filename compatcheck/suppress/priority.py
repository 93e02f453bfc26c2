"""Moves findings that are true, but seldom worth acting on, to the end of a report. Their severity is unchanged."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from compatcheck.model.findings import Finding, Severity
from compatcheck.suppress.fingerprints import stable_order
from compatcheck.suppress.selection import in_paths

_VENDOR_NAMES = {"vendor", "vendors", "vendored", "thirdparty", "3rdparty", "extern", "externals"}
_LICENCE_NAMES = ("license", "licence", "copying")
_COLLECTION_NAMES = {"models", "modelzoo", "modeling", "architectures", "pipelines", "recipes", "projects", "examples"}
_MODELLING_FILE = re.compile(r"/([^/]+)/modeling(_\1)?\.py$")  # as in `llama/modeling_llama.py`
_FEWEST_MODELS = 3


def prioritised(
    findings: Sequence[Finding], files: Sequence[str], projects: Collection[str], paths: Sequence[str]
) -> tuple[Finding, ...]:
    """`projects` are the folders with their own declarations. A folder that `paths` asks about is not set aside."""
    if not findings:
        return ()
    licensed = {posixpath.dirname(path) for path in files if _is_licence(path)}
    licensed = {folder for folder in licensed if not any(in_paths([folder], project) for project in projects)}
    models = _sole_models(findings, files)
    marked = []
    for finding in findings:
        vendored = next((f for f in _folders(finding.place.path) if f in licensed or _name(f) in _VENDOR_NAMES), None)
        if vendored and not any(in_paths([vendored], path) for path in paths):
            finding = replace(finding, vendored_folder=vendored)
        elif finding.rule == "range-gap" and finding.api in models:
            finding = replace(finding, sole_model=models[finding.api])
        marked.append(finding)
    return tuple(sorted(marked, key=_order))


def _order(finding: Finding) -> tuple[object, ...]:
    return (
        finding.severity is Severity.NOTE,
        bool(finding.vendored_folder),
        bool(finding.sole_model),
        stable_order(finding),
    )


def _sole_models(findings: Sequence[Finding], files: Sequence[str]) -> dict[str | None, str]:
    """The APIs above a floor that only one model uses. A model is one of several children of a folder like `models`."""
    gaps = [finding for finding in findings if finding.rule == "range-gap"]
    siblings: defaultdict[str, set[str]] = defaultdict(set)
    modelled = {posixpath.dirname(path) for path in files if _MODELLING_FILE.search(path)} if gaps else set()
    for path in files if gaps else ():
        if path.endswith(".py") and (model := _model_of(path, modelled)):
            siblings[posixpath.dirname(model)].add(model)
    users: defaultdict[str | None, set[str]] = defaultdict(set)
    for finding in gaps:
        users[finding.api].add(_model_of(finding.place.path, modelled))
    sole = {api: models.pop() for api, models in users.items() if len(models) == 1}
    return {api: model for api, model in sole.items() if len(siblings[posixpath.dirname(model)]) >= _FEWEST_MODELS}


def _model_of(path: str, modelled: Collection[str]) -> str:
    """A `modelled` folder, or the folder or file directly below a collection of models. Empty for shared code."""
    parts = path.split("/")
    for depth in reversed(range(1, len(parts))):
        if (folder := "/".join(parts[:depth])) in modelled:
            return folder
        if _name(parts[depth - 1]) in _COLLECTION_NAMES:
            return "" if parts[depth] == "__init__.py" else "/".join(parts[: depth + 1])
    return ""


def _folders(path: str) -> Iterator[str]:
    """The folders above `path`, outermost first."""
    parts = path.split("/")
    return ("/".join(parts[:depth]) for depth in range(1, len(parts)))


def _name(folder: str) -> str:
    return posixpath.basename(folder).lower().replace("_", "").replace("-", "")


def _is_licence(path: str) -> bool:
    """A licence below a project's top folders marks code that was copied in with it."""
    name = posixpath.basename(path).lower()
    return name.startswith(_LICENCE_NAMES) and not name.endswith(".py") and path.removeprefix("src/").count("/") > 1
