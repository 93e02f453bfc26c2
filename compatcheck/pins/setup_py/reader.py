"""The requirements in the arguments of a script's `setup()`."""

import os
import re
from collections.abc import Iterator
from typing import Any

from compatcheck.cache.observations import observed
from compatcheck.pins.documents import Document, Position, UnreadableFileError
from compatcheck.pins.formats.pip_syntax import logical_lines
from compatcheck.pins.formats.requirements_file import read_requirements_file
from compatcheck.pins.model import PinKind
from compatcheck.pins.parsed_file import REQUIRED, FileRole, ParsedFile, quoted
from compatcheck.pins.setup_py import script
from compatcheck.pins.setup_py.origins import Origins
from compatcheck.pins.setup_py.script import Evaluation, Gap
from compatcheck.syntax.parsing import parse

_ADVICE = "write it out, or name the library with `with` and accept this line with an ignore comment"
_HOOK_DRIVER = """
import os, setuptools
class Hook({0}):
    root = os.getcwd()
    def __init__(self): pass
metadata = dict()
Hook().update(metadata)
setuptools.setup(install_requires=metadata.get("dependencies"), extras_require=metadata.get("optional-dependencies"))
"""


def read_setup_py(parsed: ParsedFile, path: str) -> None:
    document = parsed.read(path)
    in_package = parsed.folder != "." and os.path.exists(observed(parsed.absolute(parsed.folder, "__init__.py")))
    is_build_script = script.uses_setuptools(document.text) and not in_package
    if not (is_build_script or parsed.folder == "." or "install_requires" in document.text):
        return
    evaluation = _evaluate(parsed, document, is_build_script)
    parsed.is_manifest = parsed.is_manifest or is_build_script or evaluation.call is not None
    origins = Origins([document, *evaluation.documents])
    if call := evaluation.call:
        _read_call(parsed, call.arguments, document.site(call.line), origins)
        _report_missing(parsed, evaluation, document, document.site(call.line))
    if is_build_script and not evaluation.call and PinKind.REQUIRED not in parsed.settled:
        failure = evaluation.failure or Gap("no call of `setup()` is reached", path, 1)
        parsed.report(document.site(failure.line), f"the requirements can't be worked out: {failure.reason}", _ADVICE)


def read_hatch_hook(parsed: ParsedFile, path: str) -> bool:
    """Hatch's custom metadata hook, evaluated as a script that hands what it made to `setup()`. Whether it could be."""
    document = parsed.read(path)
    hook = re.search(r"^class (\w+)\(.*MetadataHookInterface", document.text, re.MULTILINE)
    if hook is None:
        return False
    from compatcheck.pins.setup_py.evaluated import evaluate

    evaluation = evaluate(parsed, path, document.text + _HOOK_DRIVER.format(hook[1]))
    origins = Origins([document, *evaluation.documents])
    if call := evaluation.call:
        site = document.site(document.line_at(hook.start()))
        _read_call(parsed, call.arguments, site, origins)
        _report_missing(parsed, evaluation, document, site)
    return evaluation.call is not None


def _evaluate(parsed: ParsedFile, document: Document, is_build_script: bool) -> Evaluation:
    text = document.text.encode(errors="replace").decode()
    tree = parse(text)
    if tree is not None and is_build_script and (call := script.literal_call(tree)):
        return Evaluation(call, [], None)
    # Loading the evaluator takes longer than all the rest.
    from compatcheck.pins.setup_py.evaluated import evaluate

    # A script in syntax newer than ours is left for the evaluator to lower.
    evaluation = evaluate(parsed, document.path, text if tree is None else script.with_isolated_arguments(text, tree))
    if tree is None and (is_build_script or "setuptools" in text) and not evaluation.call:
        parsed.is_manifest = True
        raise UnreadableFileError("it is not valid Python 3")
    return evaluation


def _read_call(parsed: ParsedFile, given: dict[str, Any], site: Position, origins: Origins) -> None:
    parsed.set_name(given.get("name"))
    if isinstance(given.get("python_requires"), str):
        parsed.requires_python = parsed.requires_python or given["python_requires"]
    for package, folder in _table(given.get("package_dir")).items():
        parsed.map_package(package, folder)
    lists = [("", given.get("install_requires")), *_table(given.get("extras_require")).items()]
    for key, listed in lists:
        extra, _, marker = str(key).partition(":")
        role = FileRole(PinKind.EXTRA, extra) if extra else REQUIRED
        if role.kind not in parsed.settled:
            _declare(parsed, list(_flattened(listed)), role, marker or None, site, origins)
    if given.get("pbr") is True and PinKind.REQUIRED not in parsed.settled:
        path = parsed.relative(parsed.folder, "requirements.txt")
        if os.path.isfile(observed(parsed.absolute(path))):
            read_requirements_file(parsed, path, REQUIRED)


def _report_missing(parsed: ParsedFile, evaluation: Evaluation, document: Document, call: Position) -> None:
    for path, key in evaluation.missing:
        extra = key.partition(":")[0]
        if (PinKind.EXTRA if extra else PinKind.REQUIRED) not in parsed.settled:
            named = re.search(rf"""^[^#\n]*["'/]{re.escape(os.path.basename(path))}["']""", document.text, re.MULTILINE)
            loss = f"the extra {quoted(extra)} lacks its requirements" if extra else "its requirements are left out"
            parsed.report(
                document.site(document.line_at(named.start())) if named else call,
                f"{quoted(path)} is missing and the script carries on without it, so {loss}",
                "restore the file or fix the path; if it is optional, accept this line with an ignore comment",
            )


def _table(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _flattened(value: object) -> Iterator[str | Gap]:
    if isinstance(value, Gap):
        yield value
    elif isinstance(value, str):
        yield from (line.text for line in logical_lines(value))
    elif isinstance(value, list | tuple | set):
        for item in sorted(value, key=str) if isinstance(value, set) else value:
            yield from _flattened(item)


def _declare(
    parsed: ParsedFile, items: list[str | Gap], role: FileRole, marker: str | None, call: Position, origins: Origins
) -> None:
    texts = list(dict.fromkeys(item for item in items if isinstance(item, str)))
    for text, site in zip(texts, origins.sites(texts, role.group or "install_requires"), strict=True):
        parsed.declare(text, site or call, role, marker)
    for gap in (item for item in items if isinstance(item, Gap)):
        site = origins.sites([gap.spelling], "")[0] or origins.site(gap.path, gap.line) or call
        parsed.report(site, f"a requirement can't be worked out without running the build: {gap.reason}", _ADVICE)
