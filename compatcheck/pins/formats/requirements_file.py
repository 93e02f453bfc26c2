"""Requirements and constraints files, with those that they include."""

import os
import re
from contextlib import nullcontext
from dataclasses import dataclass, field

from compatcheck.cache.observations import observed
from compatcheck.model.findings import Place
from compatcheck.pins.confinement import confined
from compatcheck.pins.documents import Position
from compatcheck.pins.formats.pip_syntax import expand_variables, logical_lines, split_options
from compatcheck.pins.index_options import EVERY_NAME, IndexOptions, names
from compatcheck.pins.parsed_file import CONSTRAINT, FILE, OVERRIDE, FileRole, ParsedFile, quoted
from compatcheck.pins.requirement import path_of
from compatcheck.support.paths import is_outside

MAX_INCLUDE_DEPTH = 50


def read_requirements(parsed: ParsedFile, path: str) -> None:
    read_requirements_file(parsed, path, FILE)


def read_constraints(parsed: ParsedFile, path: str) -> None:
    read_requirements_file(parsed, path, CONSTRAINT)


def read_requirements_file(parsed: ParsedFile, path: str, role: FileRole, named_at: Position | None = None) -> None:
    RequirementsReader(parsed, role).read_file(path, role, named_at)


def read_named_files(parsed: ParsedFile, listed: str, setting: str, *, overrides: bool = False) -> None:
    """The constraints or overrides in the files that an installer's `setting` lists."""
    for name in listed.split():
        path = os.path.expanduser(path_of(name) if name.startswith("file:") else name)
        # The installer takes a path from its working folder, which may be ours or the root.
        if found := next(filter(os.path.isfile, map(observed, (os.path.abspath(path), parsed.absolute(path)))), None):
            with confined(None) if is_outside(found, parsed.root) and os.path.isabs(path) else nullcontext():
                read_requirements_file(parsed, parsed.relative(found), OVERRIDE if overrides else CONSTRAINT)
        else:
            parsed.notices.append(f"{setting} names {quoted(name)}, which is not a local file, so it was ignored")


def selection_options(options: dict[str, list[str]]) -> IndexOptions:
    """pip's options that say which releases may be chosen."""
    return IndexOptions(
        prereleases="--pre" in options,
        prereleases_of=names(*options.get("--all-releases", ())),
        only_final=names(*options.get("--only-final", ())),
        only_binary=names(*options.get("--only-binary", ())),
        prefer_binary=(EVERY_NAME,) if "--prefer-binary" in options else (),
    )


@dataclass
class RequirementsReader:
    """Reads files and single lines of pip's format."""

    parsed: ParsedFile
    role: FileRole  # of what `-r` brings in, which pip installs even when a constraints file names it
    _open: list[str] = field(default_factory=list)
    _done: set[tuple[str, FileRole]] = field(default_factory=set)

    def read_file(self, path: str, role: FileRole, named_at: Position | None) -> None:
        if (path, role) in self._done:
            return
        if role == CONSTRAINT:
            self.parsed.constraint_files.add(path)
        with self.parsed.reading(path, named_at):
            document = self.parsed.read(path)
            self._open.append(path)
            for line in logical_lines(document.text):
                self.read_line(line.text, document.site(line.first, line.last), role)
            self._done.add((self._open.pop(), role))

    def read_line(self, written: str, site: Position, role: FileRole) -> None:
        line, problems = expand_variables(written), self.parsed.problems
        before = len(problems)
        self._read_expanded(line, site, role)
        if line != written and len(problems) > before and problems[-1].place == Place(site.path, site.line):
            # A variable may hold a credential, so nothing that comes from one is quoted.
            problems.pop()
            self.parsed.report(site, f"{quoted(written)} can't be read once it is expanded", "check its variables")

    def _read_expanded(self, line: str, site: Position, role: FileRole) -> None:
        try:
            text, options = split_options(line)
        except ValueError as error:
            self.parsed.report(site, f"{quoted(line)} can't be read: {error}", "fix or remove the option")
            return
        if not text and "--editable" in options:
            text = options["--editable"][0]
            text = f"./{text}" if re.fullmatch(r"\w[\w.-]*(\[.*\])?", text) else text
        if text:
            hashes = tuple(value[7:].lower() for value in options.get("--hash", ()) if value.startswith("sha256:"))
            if requirement := self.parsed.parse(text, site):
                self.parsed.add(requirement, site, role, hashes=hashes)
        elif "--requirement" in options:
            self._include(options["--requirement"][0], self.role, site)
        elif "--constraint" in options:
            self._include(options["--constraint"][0], CONSTRAINT, site)
        else:
            self._use_index_options(options, site)

    def _include(self, location: str, role: FileRole, site: Position) -> None:
        if re.match("https?:", location, re.IGNORECASE):
            advice = "commit a copy of the file and include that, or give its pins with `with`"
            self.parsed.report(site, f"{quoted(location)} is a remote file, which is not fetched", advice)
            return
        location = path_of(location) if location.lower().startswith("file:") else location
        path = self.parsed.relative(os.path.dirname(site.path), location)
        if path in self._open:
            self.parsed.report(site, f"{quoted(path)} includes itself", "remove one of the includes in the cycle")
        elif len(self._open) >= MAX_INCLUDE_DEPTH:
            self.parsed.report(site, f"includes are nested over {MAX_INCLUDE_DEPTH} deep", "flatten the includes")
        else:
            self.read_file(path, role, site)

    def _use_index_options(self, options: dict[str, list[str]], site: Position) -> None:
        index_url = options.get("--index-url", [""])[-1] or None
        if index_url:  # pip forgets the indexes that it had so far
            self.parsed.indexes = self.parsed.indexes.without_extra_indexes()
        places = IndexOptions(
            index_url=index_url,
            extra_index_urls=tuple(options.get("--extra-index-url", ())),
            trusted_hosts=tuple(options.get("--trusted-host", ())),
            no_index="--no-index" in options,
        )
        self.parsed.use_indexes(places.over(selection_options(options)))
        for location in options.get("--find-links", ()):
            self.parsed.add_find_links(location, os.path.dirname(site.path))
