"""Runs a check, and returns the last result instead if nothing that it depends on has changed.

Imports stand inside functions here because a run with nothing changed must not load the analysis, and because workers
should start parsing before this process loads anything else.
"""

import os
import sys
import time
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Self

from compatcheck.cache.keys import code_key, files_key, installation_key
from compatcheck.cache.observations import Observations, are_unchanged, observing
from compatcheck.cache.store import Store
from compatcheck.index.generation import page_generation
from compatcheck.model.findings import Result
from compatcheck.settings.model import Settings
from compatcheck.source.digests import source_digests
from compatcheck.source.project.modules import modules_in
from compatcheck.support import codec
from compatcheck.support.progress import Progress
from compatcheck.support.records import Record
from compatcheck.support.tracked import untracked_among
from compatcheck.support.walk import project_files

if TYPE_CHECKING:
    from compatcheck.analysis import Analysis
    from compatcheck.inputs import Inputs
    from compatcheck.source.reading import Reading

_KIND = "result"
_INPUTS_KIND = "inputs"
_PASSING_VARIABLES = ("GIT_", "PRE_COMMIT_")  # they differ from commit to commit, and no installer reads them


def check(settings: Settings, progress: Progress, *, baseline: bool = True) -> Result:
    with OpenProject(settings) as project:
        last = _LastResult(project, slot=codec.digest(settings, baseline))
        if not last.has_same_sources:
            project.start_reading()
        last_inputs = _LastInputs(project, settings)
        is_quiet = "logging" not in sys.modules  # no handler can exist, so there is nothing to log
        if is_quiet and last.has_same_sources and not settings.refresh and (result := last.load(last_inputs.key())):
            return result
        with observing() as observations:
            targets = project.inputs(settings)
            key = " ".join(inputs.key() for inputs in targets)
        last_inputs.save(key, observations)
        result = None if settings.refresh else last.load(key)
        if result and is_quiet:
            return result
        from compatcheck.report import decisions

        for inputs in targets:
            decisions.log_pins(inputs.target, inputs.declarations)
        decisions.log_reuse(result is not None)
        if result is None:
            reading = project.start_reading()
            from compatcheck.pipeline import analyse

            analysis = analyse(targets, reading, project.store, progress, baseline=baseline)
            last.save(key, analysis)
            result = analysis.result
        decisions.log_unverified(result.unverified)
        return result


class OpenProject:
    """A project's files and the cache, for the length of a command. A context manager."""

    def __init__(self, settings: Settings) -> None:
        self.root = settings.root
        self.files = project_files(settings.root, settings.exclude, settings.outside_links)
        self.untracked = untracked_among(settings.root, self.files) if settings.tracked_only else []
        if self.untracked:
            self.files = sorted(set(self.files).difference(self.untracked))
        self._stack = ExitStack()
        self.store = self._stack.enter_context(Store(settings.cache_dir))
        self._reading: Reading | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def digests(self) -> dict[str, str]:
        return source_digests(self.root, self.files, self.store)

    def start_reading(self) -> "Reading":
        """The first call starts the workers that parse new and changed files, and returns at once."""
        from compatcheck.source.reading import Reading

        if self._reading is None:
            self._reading = self._stack.enter_context(Reading(self.root, self.digests, self.store, code_key()))
        return self._reading

    def inputs(self, settings: Settings, *, replacing_snapshot: bool = False) -> list["Inputs"]:
        """The pins and the target, once for each Python, oldest first."""
        from compatcheck.inputs import read_inputs

        return read_inputs(settings, self.files, self.untracked, replacing_snapshot=replacing_snapshot)


class _LastInputs:
    """The key of the inputs, without reading them. Parsing the declarations would be much of an unchanged run."""

    def __init__(self, project: OpenProject, settings: Settings) -> None:
        self._store, self._settings, self._files = project.store, settings, (project.files, project.untracked)

    def key(self) -> str:
        """Empty unless every file and variable that the inputs were read from is as it was."""
        surroundings, _, rest = (self._store.get(_INPUTS_KIND, codec.digest(self._settings)) or b"").partition(b"\n")
        if surroundings != self._surroundings:
            return ""
        key, stamps = codec.loads(tuple[str, dict[str, str]], rest)
        return key if are_unchanged(stamps) else ""

    def save(self, key: str, observations: Observations) -> None:
        # The files of a `--python` environment, and what `--untrusted` refuses, are not observed.
        if observations.is_complete and not (self._settings.python or self._settings.untrusted):
            entry = b"%s\n%s" % (self._surroundings, codec.dumps((key, observations.stamps)))
            self._store.put(_INPUTS_KIND, codec.digest(self._settings), entry)

    @cached_property
    def _surroundings(self) -> bytes:
        variables = {name: value for name, value in os.environ.items() if not name.startswith(_PASSING_VARIABLES)}
        process = (variables, os.getcwd(), sys.prefix, sys.platform)
        return codec.digest(process, self._files, code_key(), installation_key()).encode()


class _Stamp(Record, frozen=True):
    sources: str
    inputs: str
    rule_files: tuple[str, ...]
    rules: str
    listings: dict[str, frozenset[str]]
    valid_until: float
    generation: str


class _LastResult:
    """The cache holds one result for each `slot`, after a stamp of everything that the result depends on."""

    def __init__(self, project: OpenProject, slot: str) -> None:
        self._root, self._store, self._slot = project.root, project.store, slot
        self._sources = codec.digest(project.digests, code_key())
        self._head, _, self._body = (self._store.get(_KIND, slot) or b"").partition(b"\n")
        # Compared without decoding, since another version of compatcheck may have written another layout.
        self.has_same_sources = self._head.startswith(codec.dumps([self._sources])[:-1])

    def load(self, inputs: str) -> Result | None:
        if not self.has_same_sources:
            return None
        stamp = codec.loads(_Stamp, self._head)
        is_fresh = stamp.valid_until > time.time() and stamp.generation == page_generation(self._store)
        is_same = stamp.inputs == inputs and stamp.rules == files_key(stamp.rule_files)
        is_same = is_same and all(modules_in(self._root, folder) == names for folder, names in stamp.listings.items())
        return codec.loads(Result, self._body) if is_fresh and is_same else None

    def save(self, inputs: str, analysis: "Analysis") -> None:
        files, generation = analysis.rule_files, page_generation(self._store)
        stamp = _Stamp(
            self._sources, inputs, files, files_key(files), analysis.listings, analysis.valid_until, generation
        )
        self._store.put(_KIND, self._slot, b"%s\n%s" % (codec.dumps(stamp), codec.dumps_quickly(analysis.result)))
