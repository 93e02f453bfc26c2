"""From the arguments of one install command to pins."""

import os
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from compatcheck.cache.observations import observed
from compatcheck.pins.commands.model import UNKNOWN, CommandKind, CommandWord, InstallCommand
from compatcheck.pins.documents import Document
from compatcheck.pins.formats.conda_specs import declare_conda
from compatcheck.pins.formats.requirements_file import read_requirements_file
from compatcheck.pins.formats.table import format_of
from compatcheck.pins.index_options import IndexOptions, names
from compatcheck.pins.model import PinKind
from compatcheck.pins.parsed_file import COMMAND, CONSTRAINT, FileRole, ParsedFile
from compatcheck.pins.requirement import ParsedRequirement, path_of

_PIP_SHORT = {
    "-r": "--requirement",
    "-c": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "-f": "--find-links",
}
_SYNONYMS = {
    "--requirements": "--requirement",
    "--constraints": "--constraint",
    "--default-index": "--index-url",
    "--index": "--extra-index-url",
    "--allow-insecure-host": "--trusted-host",
}
# Every option of pip and uv that takes a value, so that the value is not mistaken for a requirement.
_PIP_WITH_VALUE = {*_PIP_SHORT, *_PIP_SHORT.values(), *_SYNONYMS, *_SYNONYMS.values()} | set(
    """
    -b -C -p -P -t --abi --all-releases --build-constraint --build-constraints --build-option --cache-dir --cert
    --client-cert --color --config-file --config-setting --config-settings --config-settings-package --default-timeout
    --directory --exclude-newer --exclude-newer-package --excludes --exists-action --extra --fork-strategy
    --global-option --group --implementation --index-strategy --install-option --keyring-provider --link-mode --log
    --no-binary --no-build-isolation-package --only-binary --only-final --override --overrides --platform --prefix
    --prerelease --progress-bar --project --proxy --python --python-platform --python-version --refresh-package
    --reinstall-package --report --requirements-from-script --resolution --resume-retries --retries --root
    --root-user-action --src --target --timeout --torch-backend --upgrade-package --upgrade-strategy
    --uploaded-prior-to --use-deprecated --use-feature
    """.split()  # noqa: SIM905
)
_CONDA_WITH_VALUE = {"-c", "-n", "-p", "-f", "-r", "--channel", "--name", "--prefix", "--file", "--solver", "--clone"}
# With these, the installer chooses versions by rules of its own.
_CHANGE_THE_CHOICE = {"--exclude-newer", "--uploaded-prior-to", "--resolution", "--override", "--overrides"}
_INDEX_OPTIONS = {"--index-url", "--extra-index-url", "--find-links", "--trusted-host", "--no-index"}
_INDEX_OPTIONS |= {"--pre", "--prerelease", "--only-binary"}
_UPGRADES = {"-U", "--upgrade"}
_NAME = re.compile(r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?")


class CommandArguments:
    """One command, split into its options and the requirements that it names."""

    def __init__(self, command: InstallCommand) -> None:
        self.kind = command.kind
        self.options: dict[str, list[str]] = {}
        self.requirements: list[CommandWord] = []
        words = iter(command.arguments)
        for word in words:
            if not word.text.startswith("-"):
                self.requirements.append(word)
                continue
            for name, value in self._options_in(word.text, words):
                if name == "--editable" and "://" in value:
                    self.requirements.append(word._replace(text=value))
                self.options.setdefault(name, []).append(value)

    @property
    def upgrades(self) -> bool:
        return not _UPGRADES.isdisjoint(self.options)

    def _options_in(self, text: str, following: Iterator[CommandWord]) -> Iterator[tuple[str, str]]:
        """Short options may share one word, as in `-qUr FILE`."""
        is_conda = self.kind is CommandKind.CONDA
        name, _, attached = text.partition("=")
        spelt = (
            [(name, attached)] if text[1:2] == "-" else [(f"-{text[i]}", text[i + 1 :]) for i in range(1, len(text))]
        )
        for name, attached in spelt:
            if name in (_CONDA_WITH_VALUE if is_conda else _PIP_WITH_VALUE):
                value = attached or next((word.text for word in following), "")
                yield name if is_conda else _PIP_SHORT.get(name) or _SYNONYMS.get(name, name), value
                return
            yield name, ""


def add_pins(parsed: ParsedFile, document: Document, arguments: CommandArguments) -> None:
    """Adds the command's requirements and constraints. Its index options apply to those alone."""
    options, first = arguments.options, len(parsed.pins)
    with parsed.own_indexes():
        is_known = _use_indexes(parsed, options) and _CHANGE_THE_CHOICE.isdisjoint(options)
        for path in options.get("--requirement", ()):
            _read_list(parsed, document, path, COMMAND)
        constraints = [_read_list(parsed, document, path, CONSTRAINT) for path in options.get("--constraint", ())]
        for word in arguments.requirements:
            _add_requirement(parsed, document, word, arguments.kind)
    for position, pin in enumerate(parsed.pins[first:], first):
        is_open = not (pin.url or pin.specifier.startswith("=="))
        has_unknown_index = UNKNOWN in options.get("--index-url", [""])[-1].rpartition("@")[2] and not pin.url
        if pin.kind is PinKind.COMMAND and (has_unknown_index or (is_open and not (is_known and all(constraints)))):
            parsed.pins[position] = replace(pin, undetermined=True)


def _use_indexes(parsed: ParsedFile, options: dict[str, list[str]]) -> bool:
    """Whether all the addresses are known. A login from a secret is dropped, since the user has their own."""
    if _INDEX_OPTIONS.isdisjoint(options):
        return True
    named = {name: options.get(name, []) for name in ("--index-url", "--extra-index-url", "--find-links")}
    bare = {name: [re.sub(f"(?<=://)[^/]*{UNKNOWN}[^/]*@", "", url) for url in urls] for name, urls in named.items()}
    known = {name: tuple(url for url in urls if url and UNKNOWN not in url) for name, urls in bare.items()}
    parsed.use_indexes(
        IndexOptions(
            index_url=known["--index-url"][-1] if known["--index-url"] else None,
            extra_index_urls=known["--extra-index-url"],
            trusted_hosts=tuple(options.get("--trusted-host", ())),
            no_index="--no-index" in options,
            prereleases="--pre" in options or "allow" in options.get("--prerelease", ()),
            only_binary=names(*options.get("--only-binary", ())),
        )
    )
    for location in known["--find-links"]:
        parsed.add_find_links(location, parsed.folder)
    return all(len(known[name]) == len(named[name]) for name in named)


def _read_list(parsed: ParsedFile, document: Document, written: str, role: FileRole) -> bool:
    """Whether the file is in the repository. An absolute path is one of the image or the runner."""
    folders: Sequence[str] = () if os.path.isabs(written) else (parsed.folder, os.path.dirname(document.path))
    paths = (parsed.relative(folder, written) for folder in folders)
    path = next(
        (path for path in paths if not path.startswith("..") and os.path.isfile(observed(parsed.absolute(path)))), None
    )
    if path and (role is CONSTRAINT or format_of(path) is None):  # else it declares its libraries by itself
        read_requirements_file(parsed, path, role)
    return path is not None


def _add_requirement(parsed: ParsedFile, document: Document, word: CommandWord, kind: CommandKind) -> None:
    site, text = document.site(word.line), word.text
    if kind is CommandKind.CONDA:
        known, is_cut, _ = text.partition(UNKNOWN)
        first = len(parsed.pins)
        declare_conda(parsed, re.split("[=<>!~ ]", known)[0] if is_cut else text, site, COMMAND)
        parsed.pins[first:] = [replace(pin, undetermined=bool(is_cut)) for pin in parsed.pins[first:]]
        return
    if text.startswith("git+") or " git+" in text:
        text = text.replace(UNKNOWN, "-")  # only its name is used
    if UNKNOWN in text or text.endswith("="):  # an empty variable is one that the caller has to set
        filename = text.rpartition("/")[2]
        name = _NAME.match(filename.partition("-")[0] if filename.endswith(".whl") else text)
        starts_with_name = "/" not in text or filename.endswith(".whl") or "@" in text.partition("/")[0]
        if name and starts_with_name and (requirement := parsed.parse(name[0], site)):
            parsed.add(requirement, site, COMMAND)
            parsed.pins[-1] = replace(parsed.pins[-1], undetermined=True)
    elif (requirement := parsed.parse(text, site)) and (requirement := _outside_the_image(requirement)):
        parsed.add(requirement, site, COMMAND)


def _outside_the_image(requirement: ParsedRequirement) -> ParsedRequirement | None:
    """A wheel that the script downloads first has its version in its name. A folder is the project or a clone."""
    url = requirement.url or ""
    if not url.startswith("file:") or (url.endswith(".whl") and os.path.isfile(observed(path_of(url)))):
        return requirement
    return requirement._replace(url=None) if requirement.specifier else None
