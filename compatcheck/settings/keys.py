"""Every key of the settings, which is also a long option."""

from enum import Enum, auto
from typing import NamedTuple

from compatcheck.settings import values

CHECK_FORMATS = ("text", "concise", "json", "github", "sarif", "gitlab", "markdown")
REPORT_FORMATS = ("text", "markdown", "html", "json")
COLORS = ("auto", "always", "never")
FAIL_LEVELS = ("error", "warning")


class Shape(Enum):
    FLAG = auto()
    TEXT = auto()
    LIST = auto()
    NAMES = auto()  # a list whose items may also be separated by commas
    TABLE = auto()
    TABLE_OF_NAMES = auto()


class Key(NamedTuple):
    field: str  # of `Settings` or `Preferences`
    shape: Shape = Shape.FLAG
    convert: values.Converter = values.word
    convert_key: values.Converter = values.word  # for a table
    replaces: bool = False  # a list that replaces the inherited one, instead of adding to it


KEYS = {
    "python-version": Key("python_versions", Shape.NAMES, values.python_version, replaces=True),
    "platform": Key("platform", Shape.TEXT),
    "index-url": Key("index_url", Shape.TEXT, values.index_address),
    "extra-index-url": Key("extra_index_urls", Shape.LIST, values.index_address),
    "find-links": Key("find_links", Shape.LIST, values.location),
    "no-index": Key("no_index"),
    "offline": Key("offline"),
    "refresh": Key("refresh"),
    "cache-dir": Key("cache_dir", Shape.TEXT, values.path),
    "exclude-newer": Key("exclude_newer", Shape.TEXT, values.moment),
    "python": Key("python", Shape.TEXT, values.environment),
    "requirements": Key("requirements", Shape.LIST, values.existing_file, replaces=True),
    "with": Key("with_pins", Shape.LIST, values.requirement),
    "unchecked": Key("unchecked", Shape.NAMES, values.distribution),
    "exclude": Key("exclude", Shape.LIST, values.pattern),
    "tracked-only": Key("tracked_only"),
    "import-names": Key("import_names", Shape.TABLE, values.distribution, values.import_name),
    "select": Key("select", Shape.NAMES, replaces=True),
    "ignore": Key("ignore", Shape.NAMES),
    "ignore-api": Key("ignore_api", Shape.NAMES, values.api_pattern),
    "per-file-ignores": Key("per_file_ignores", Shape.TABLE_OF_NAMES, values.word, values.pattern),
    "format": Key("format", Shape.TEXT, values.one_of(*CHECK_FORMATS, "html")),
    "color": Key("color", Shape.TEXT, values.one_of(*COLORS)),
    "output-file": Key("output_file", Shape.TEXT, values.output_file),
    "all": Key("all"),
    "fail-on": Key("fail_on", Shape.TEXT, values.one_of(*FAIL_LEVELS)),
    "strict": Key("strict"),
    "exit-zero": Key("exit_zero"),
    "fix": Key("fix"),
    "unsafe-fixes": Key("unsafe_fixes"),
    "diff": Key("diff"),
    "untrusted": Key("untrusted"),
}

# In a file, these would accept every new finding, name another file, or let a repository declare itself trusted.
COMMAND_LINE_ONLY = ("write-baseline", "config", "untrusted")
