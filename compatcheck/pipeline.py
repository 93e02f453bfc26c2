"""What each command does. The analysis itself is loaded only when the cache lacks the result."""

import os
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING

from compatcheck import codec
from compatcheck.cache.store import Store
from compatcheck.code_keys import code_key
from compatcheck.findings import ReleaseSpan, Result
from compatcheck.inputs import read_inputs
from compatcheck.pins.model import Declarations
from compatcheck.results import keep_result, recall_result
from compatcheck.settings.model import Settings
from compatcheck.settings.names import SNAPSHOT_FILE

if TYPE_CHECKING:
    from compatcheck.source.reading import Reading

Progress = Callable[[str], None]


def check(settings: Settings, progress: Progress, *, baseline: bool = True) -> Result:
    inputs = read_inputs(settings)
    with Store(settings.cache_dir) as store:
        digests = inputs.digests(store)
        slot, key = codec.digest(settings, baseline), inputs.key(digests)
        if not settings.refresh and (result := recall_result(store, slot, key)):
            return result
        with _reading(settings, digests, store) as reading:
            from compatcheck.analysis import analyse

            analysis = analyse(inputs, reading, store, progress, baseline=baseline)
        keep_result(store, slot, key, analysis.result, analysis.rule_files, analysis.valid_until)
        return analysis.result


def unaccepted(settings: Settings, progress: Progress) -> Result:
    """The result as if there were no baseline."""
    return check(settings, progress, baseline=False)


def declarations(settings: Settings) -> Declarations:
    return read_inputs(settings).declarations


def write_snapshot(settings: Settings, progress: Progress) -> str:
    """Returns the path that it wrote."""
    from compatcheck.analysis import learn_for_snapshot
    from compatcheck.atomic import write_atomically

    inputs, path = read_inputs(settings, replacing_snapshot=True), os.path.join(settings.root, SNAPSHOT_FILE)
    with Store(settings.cache_dir) as store, _reading(settings, inputs.digests(store), store) as reading:
        write_atomically(path, learn_for_snapshot(inputs, reading, store, progress).encode())
    return path


def api_history(settings: Settings, requirement: str, dotted_name: str, progress: Progress) -> tuple[ReleaseSpan, ...]:
    from compatcheck.resolve.api_history import spans_of
    from compatcheck.resolve.session import Session

    inputs = read_inputs(settings)
    with Store(settings.cache_dir) as store, Session(settings, inputs.target, store, code_key(), progress) as session:
        return spans_of(requirement, dotted_name, inputs.declarations.scopes[0], settings, session)


def _reading(settings: Settings, digests: dict[str, str], store: Store) -> "closing[Reading]":
    """Start on the changed files, so that workers parse them while the analysis is being imported."""
    from compatcheck.source.reading import start_reading

    return closing(start_reading(settings.root, digests, store, code_key()))
