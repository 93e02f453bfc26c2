"""The table of declaration formats. A new format is one module in `pins` and one row here."""

import functools
import importlib
import re
from enum import Enum, auto
from typing import NamedTuple

from compatcheck.pins.parsed_file import ParsedFile


class FormatKind(Enum):
    """The part that a file plays in its folder."""

    MANIFEST = auto()  # makes its folder a project; a folder's manifests are read together, in the table's order
    MAIN = auto()  # required outright
    LOCK = auto()
    CONSTRAINTS = auto()
    ENVIRONMENT = auto()  # a main file if nothing else requires anything, else a side file
    SIDE = auto()  # adds libraries, and changes no version that the main declarations install
    COMMANDS = auto()  # adds to the nearest scope only the libraries that nothing else declares
    SCRIPT = auto()  # belongs to one script, and to no folder


class DeclarationFormat(NamedTuple):
    """`pattern` matches the end of a path. The folder before the match is the one that the file governs."""

    kind: FormatKind
    pattern: str
    reader: str  # `module:function` under `compatcheck.pins`, imported only when such a file exists
    names_python: bool = False  # it can say which Python its environment is made with

    def read(self, parsed: ParsedFile, path: str) -> None:
        """A file that can't be read becomes a problem of `parsed`."""
        module, _, function = self.reader.partition(":")
        with parsed.reading(path):
            getattr(importlib.import_module(f"compatcheck.pins.{module}"), function)(parsed, path)


REQUIREMENTS_ENDINGS = (".txt", ".in", ".pip", ".lock")

_TEXT = f"(?:{'|'.join(map(re.escape, REQUIREMENTS_ENDINGS))})"
_ANY_LIST = rf"(?!(?i:readme|license|cmakelists|manifest)\.\w+$)[^/]*{_TEXT}"
_WITH_LOCK = r"(?=[^/]*(?<![a-zA-Z])(?i:lock))"
_NAMED_REQUIREMENTS = rf"[^/]*(?i:requirements)[^/]*{_TEXT}"
_MAIN_FILE = (
    rf"requirements/(?:(?i:requirements|base|common|main|prod)|{_WITH_LOCK}[^/]*){_TEXT}"
    rf"|(?i:requirements){_TEXT}|{_WITH_LOCK}{_NAMED_REQUIREMENTS}"
)
_CONDA_FILE = r"(?:(?:[^/]*[-_.])?(?:environment|conda)(?:[-_.][^/]*)?|env)\.ya?ml"
_DOCKERFILE = r"(?:[^/]*[-_.])?(?i:dockerfile|containerfile)(?:[-_.][^/]*)?(?<!\.md)(?<!\.rst)(?<!ignore)"
_GITHUB_FILE = r"(?:\.github/workflows/[^/]+|action)\.ya?ml"
_GITLAB_FILE = r"(?:[^/]*\.gitlab-ci|\.gitlab(?:-ci)?/.+)\.ya?ml"

_PIP = "formats.requirements_file:read_requirements"
_TOML_LOCK = "formats.toml_locks:read_toml_lock"

# A script is found by its content, and `--requirements` may name a file that no row matches.
SCRIPT_HEADER = DeclarationFormat(FormatKind.SCRIPT, "", "formats.script_header:read_script_header")
CONDA = DeclarationFormat(
    FormatKind.ENVIRONMENT, _CONDA_FILE, "formats.conda:read_conda_environment", names_python=True
)
TOX_IN_MANIFEST = DeclarationFormat(FormatKind.COMMANDS, "", "commands.readers:read_tox")
REQUIREMENTS = DeclarationFormat(FormatKind.MAIN, _MAIN_FILE, _PIP)

# The first row that matches a path decides.
FORMATS = (
    DeclarationFormat(FormatKind.MANIFEST, r"pyproject\.toml", "formats.pyproject:read_pyproject"),
    DeclarationFormat(FormatKind.MANIFEST, r"setup\.py", "setup_py.reader:read_setup_py"),
    DeclarationFormat(FormatKind.MANIFEST, r"setup\.cfg", "formats.setup_cfg:read_setup_cfg"),
    DeclarationFormat(FormatKind.MANIFEST, r"pixi\.toml", "installers.pixi:read_pixi_manifest"),
    DeclarationFormat(FormatKind.LOCK, r"pixi\.lock", "formats.pixi_lock:read_pixi_lock", names_python=True),
    DeclarationFormat(FormatKind.LOCK, r"conda-lock\.ya?ml", "formats.conda:read_conda_lock", names_python=True),
    DeclarationFormat(FormatKind.MAIN, "Pipfile", "formats.pipenv:read_pipfile", names_python=True),
    DeclarationFormat(FormatKind.LOCK, r"Pipfile\.lock", "formats.pipenv:read_pipfile_lock", names_python=True),
    DeclarationFormat(FormatKind.LOCK, r"(?:uv|poetry|pdm)\.lock|pylock\.(?:[^./]+\.)?toml", _TOML_LOCK),
    DeclarationFormat(FormatKind.SCRIPT, r"[^/]+\.py\.lock", _TOML_LOCK),
    CONDA,
    DeclarationFormat(FormatKind.SIDE, rf"requirements/(?:[^/]+/)+{_ANY_LIST}", _PIP),
    REQUIREMENTS,
    DeclarationFormat(FormatKind.SIDE, rf"requirements/{_ANY_LIST}|{_NAMED_REQUIREMENTS}", _PIP),
    DeclarationFormat(FormatKind.CONSTRAINTS, r"constraints\.txt", "formats.requirements_file:read_constraints"),
    DeclarationFormat(FormatKind.COMMANDS, r"[^/]+\.(?:sh|bash)", "commands.readers:read_script"),
    DeclarationFormat(FormatKind.COMMANDS, _DOCKERFILE, "commands.readers:read_dockerfile"),
    DeclarationFormat(FormatKind.COMMANDS, _GITHUB_FILE, "commands.readers:read_github_workflow"),
    DeclarationFormat(FormatKind.COMMANDS, _GITLAB_FILE, "commands.readers:read_gitlab_pipeline"),
    DeclarationFormat(FormatKind.COMMANDS, r"tox\.(?:ini|toml)", "commands.readers:read_tox"),
    DeclarationFormat(FormatKind.COMMANDS, r"noxfile\.py", "commands.readers:read_noxfile"),
)


def format_of(path: str) -> tuple[DeclarationFormat, str] | None:
    """The format of the file at `path`, and the folder that it governs."""
    rooted = f"/{path}"
    if not _any_format(path.endswith(".py")).search(rooted):
        return None
    matches = ((each, _at_the_end(each.pattern).search(rooted)) for each in FORMATS)
    return next((each, rooted[1 : match.start()] or ".") for each, match in matches if match)


def is_main_file(path: str, folder: str) -> bool:
    """Whether a requirements file with this path would be among the main ones of `folder`."""
    return format_of(path) == (REQUIREMENTS, folder)


@functools.cache
def _any_format(is_python: bool) -> re.Pattern[str]:
    """Most files of a tree are Python modules, so those are tried only against the rows that end in `.py`."""
    patterns = [each.pattern for each in FORMATS if not is_python or re.search(r"\\\.py(?![\\\w])", each.pattern)]
    return _at_the_end("|".join(patterns))


@functools.cache
def _at_the_end(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"/(?:{pattern})\Z")
