"""setup.cfg, as setuptools reads it."""

import configparser
import re

from compatcheck.pins.documents import Document, Position, UnreadableFileError
from compatcheck.pins.formats.pip_syntax import without_comment
from compatcheck.pins.formats.requirements_file import read_requirements_file
from compatcheck.pins.model import PinKind
from compatcheck.pins.parsed_file import REQUIRED, FileRole, ParsedFile

_MARKER_START = re.compile(r"""\s*\(*\s*(?:python_|sys[_.]|os[_.]|platform[_.]|implementation_|extra\b|["'])""")


def read_setup_cfg(parsed: ParsedFile, path: str) -> None:
    settled = parsed.settled | {pin.kind for pin in parsed.pins}
    document = parsed.read(path)
    sections = _parse(document)
    metadata, options = sections.get("metadata", {}), sections.get("options", {})
    has_options = any(name.partition(".")[0] == "options" for name in sections)
    parsed.is_manifest = parsed.is_manifest or "name" in metadata or has_options
    parsed.set_name(metadata.get("name"))
    parsed.requires_python = parsed.requires_python or options.get("python_requires")
    if PinKind.REQUIRED not in settled:
        for key in ("install_requires", "install-requires"):
            _declare(parsed, options.get(key, ""), _start_of(document, "options", key), document, REQUIRED)
    if PinKind.EXTRA not in settled:
        for section in ("options.extras_require", "extras"):  # the second is pbr's
            for key, value in sections.get(section, {}).items():
                _declare(parsed, value, _start_of(document, section, key), document, FileRole(PinKind.EXTRA, key))
    parsed.add_package_folder(sections.get("options.packages.find", {}).get("where", "").strip())
    for entry in re.split(r"[\n,]", options.get("package_dir", "")):
        package, _, folder = entry.partition("=")
        parsed.map_package(package.strip(), folder.strip())


def _parse(document: Document) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(strict=False)
    parser.optionxform = str  # type: ignore[assignment,method-assign]
    try:
        parser.read_string(document.text)
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or getattr(error, "errors", [(1, "")])[0][0]
        raise UnreadableFileError("this line is neither a section nor a setting", line) from error
    return {name: {key: _value(parser, name, key) for key in parser[name]} for name in parser.sections()}


def _value(parser: configparser.ConfigParser, section: str, key: str) -> str:
    try:
        return parser.get(section, key)
    except configparser.InterpolationError:
        return parser.get(section, key, raw=True)


def _start_of(document: Document, section: str, key: str) -> int:
    """The offset of a setting's value."""
    header = max(document.text.find(f"[{section}]"), 0)
    setting = re.compile(rf"^[ \t]*{re.escape(key)}[ \t]*[=:]", re.MULTILINE).search(document.text, header)
    return setting.end() if setting else header


def _declare(parsed: ParsedFile, value: str, offset: int, document: Document, role: FileRole) -> None:
    if value.strip().startswith("file:"):
        for name in value.strip().removeprefix("file:").split(","):
            site = document.site(document.line_at(offset))
            read_requirements_file(parsed, parsed.relative(parsed.folder, name.strip()), role, site)
        return
    for text in filter(None, map(without_comment, _split(value))):
        site, offset = _locate(document, text, offset)
        # pbr writes a marker after a colon.
        parsed.declare(re.sub(r":(?=\s*\(?(?:python|sys|os|platform)_)", ";", text), site, role)


def _split(value: str) -> list[str]:
    """A value on one line is a list with semicolons, unless a marker follows one."""
    if "\n" in value or _MARKER_START.match(value.partition(";")[2]):
        return value.splitlines()
    return without_comment(value).split(";")


def _locate(document: Document, text: str, offset: int) -> tuple[Position, int]:
    """Where `text` is written, and where to look for the next one. Interpolation can bring it from further up."""
    pattern = re.compile(rf"(?:^|[=:;])[ \t]*({re.escape(text)})(?=[ \t]*(?:$|[#;]))", re.MULTILINE)
    if match := pattern.search(document.text, max(offset - 1, 0)):
        return document.site(document.line_at(match.start(1))), match.end()
    match = pattern.search(document.text)
    return document.site(document.line_at(match.start(1) if match else offset)), offset
