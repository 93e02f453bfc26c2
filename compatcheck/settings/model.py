"""The settings of one run, from the command line and the settings file together."""

from dataclasses import dataclass, field

from compatcheck.model.findings import Place


@dataclass(frozen=True)
class Settings:
    """Everything that a result depends on. Folders and files are absolute, unless a comment says otherwise."""

    root: str
    cache_dir: str
    paths: tuple[str, ...] = ()  # relative to the root; they narrow what is reported
    python_versions: tuple[str, ...] = ()
    platform: str | None = None
    index_url: str | None = None
    extra_index_urls: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    no_index: bool = False
    offline: bool = False
    refresh: bool = False
    exclude_newer: str | None = None  # ISO 8601, in UTC
    python: str | None = None
    requirements: tuple[str, ...] = ()
    with_pins: tuple[tuple[str, Place], ...] = ()  # each requirement, and where it was given
    unchecked: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()  # gitignore-style patterns, relative to the root
    import_names: dict[str, str] = field(default_factory=dict)
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    per_file_ignores: dict[str, tuple[str, ...]] = field(default_factory=dict)
    ignore_api: tuple[str, ...] = ()  # dotted names, some with a trailing `.*`
    rule_mentions: tuple[tuple[str, str], ...] = ()  # each rule name above, and where it was given, for errors
    settings_files: tuple[str, ...] = ()  # those that were read
    users_indexes: tuple[str, ...] = ()  # the addresses above that don't come from a file of the repository
    untrusted: bool = False  # the repository is someone else's: see docs/trust.md
    outside_links: tuple[str, ...] = ()  # with `untrusted`: files that are not read, relative to the root
    left_out: tuple[str, ...] = ()  # the settings and links that `untrusted` ignored, as the summary names them
    tracked_only: bool = False


@dataclass(frozen=True)
class Preferences:
    """What to do with a result. Kept apart from `Settings`, so that changing one costs no cached result."""

    format: str = "text"
    color: str = "auto"
    output_file: str | None = None
    all: bool = False
    fail_on: str = "warning"
    strict: bool = False
    exit_zero: bool = False
    fix: bool = False
    unsafe_fixes: bool = False
    diff: bool = False
