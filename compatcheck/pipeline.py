"""What each command does. Each stage is imported only once it is needed, since most runs need few of them."""

import os
import sys
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from compatcheck.cache.keys import code_key
from compatcheck.cache.store import Store
from compatcheck.last_result import LastResult
from compatcheck.model.findings import ReleaseSpan, Result
from compatcheck.settings.model import Settings
from compatcheck.settings.names import SNAPSHOT_FILE
from compatcheck.source.digests import source_digests
from compatcheck.support import codec
from compatcheck.support.progress import Progress
from compatcheck.support.resources import on_a_deep_stack
from compatcheck.support.walk import project_files

if TYPE_CHECKING:
    from compatcheck.inputs import Inputs
    from compatcheck.pins.model import Declarations
    from compatcheck.source.reading import Reading


@on_a_deep_stack
def check(settings: Settings, progress: Progress, *, baseline: bool = True) -> Result:
    files = project_files(settings.root, settings.exclude, settings.outside_links)
    with Store(settings.cache_dir) as store, ExitStack() as stack:
        digests = source_digests(settings.root, files, store)
        last = LastResult(settings.root, store, codec.digest(settings, baseline), codec.digest(digests, code_key()))
        # Workers parse the changed files while this process imports and reads all the rest.
        reading = None if last.has_same_sources else stack.enter_context(_reading(settings, digests, store))
        inputs = _inputs(settings, files)
        key = inputs.key()
        result = None if settings.refresh else last.recall(key)
        if result and "logging" not in sys.modules:
            return result  # nobody listens, so a warm run needn't import `logging`
        from compatcheck.report import decisions

        decisions.log_pins(inputs.target, inputs.declarations)
        decisions.log_reuse(result is not None)
        if result is None:
            reading = reading or stack.enter_context(_reading(settings, digests, store))
            from compatcheck.analysis import analyse

            analysis = analyse(inputs, reading, store, progress, baseline=baseline)
            last.replace(key, analysis)
            result = analysis.result
        decisions.log_unverified(result.unverified)
        return result


def unaccepted(settings: Settings, progress: Progress) -> Result:
    """The result as if there were no baseline."""
    return check(settings, progress, baseline=False)


def declarations(settings: Settings) -> "Declarations":
    return _inputs(settings).declarations


@on_a_deep_stack
def write_snapshot(settings: Settings, progress: Progress) -> str:
    """Returns the path that it wrote."""
    from compatcheck.analysis import learn_for_snapshot
    from compatcheck.report.decisions import log_pins
    from compatcheck.support.atomic import write_within

    inputs, path = _inputs(settings, replacing_snapshot=True), os.path.join(settings.root, SNAPSHOT_FILE)
    log_pins(inputs.target, inputs.declarations)
    with (
        Store(settings.cache_dir) as store,
        _reading(settings, source_digests(settings.root, inputs.files, store), store) as reading,
    ):
        write_within(settings.root, SNAPSHOT_FILE, learn_for_snapshot(inputs, reading, store, progress).encode())
    return path


@on_a_deep_stack
def api_history(settings: Settings, requirement: str, dotted_name: str, progress: Progress) -> tuple[ReleaseSpan, ...]:
    from compatcheck.lookup.releases.api_history import spans_of
    from compatcheck.lookup.session import LookupSession

    inputs = _inputs(settings)
    with (
        Store(settings.cache_dir) as store,
        LookupSession(settings, inputs.target, store, code_key(), progress) as session,
    ):
        return spans_of(requirement, dotted_name, inputs.declarations.scopes[0], settings, session)


def _inputs(settings: Settings, files: list[str] | None = None, *, replacing_snapshot: bool = False) -> "Inputs":
    from compatcheck.inputs import read_inputs

    files = project_files(settings.root, settings.exclude, settings.outside_links) if files is None else files
    return read_inputs(settings, files, replacing_snapshot=replacing_snapshot)


def _reading(settings: Settings, digests: dict[str, str], store: Store) -> "closing[Reading]":
    from compatcheck.source.reading import start_reading

    return closing(start_reading(settings.root, digests, store, code_key()))
