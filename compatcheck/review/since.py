"""`check --since`: check the merge base and the working tree, and keep what is new."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace

from packaging.version import Version

from compatcheck.model.findings import Comparison, FeatureState, Result, Severity, VersionChange
from compatcheck.review.earlier_settings import settings_in_copy
from compatcheck.review.git import Repository
from compatcheck.review.matching import Differences
from compatcheck.review.survey import Survey, survey
from compatcheck.runner import OpenProject
from compatcheck.settings.model import Settings
from compatcheck.settings.names import SNAPSHOT_FILE
from compatcheck.support.atomic import write_within
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import relative_path
from compatcheck.support.progress import Progress, prefixed
from compatcheck.suppress.baseline import read_baseline
from compatcheck.suppress.selection import concerns_paths


def check_since(settings: Settings, revision: str, progress: Progress) -> Result:
    repository = Repository.holding(settings.root)
    commit = repository.merge_base(revision)
    baseline = read_baseline(settings.root)
    changes = repository.changes(commit)
    renames = {
        _from_root(old, repository, settings): _from_root(new, repository, settings)
        for old, new in changes.items()
        if old != new
    }
    with tempfile.TemporaryDirectory(prefix="compatcheck-") as scratch:
        copy = os.path.realpath(scratch)
        progress(f"exporting {revision}")
        repository.export(commit, copy)
        try:
            earlier = settings_in_copy(settings, repository.top, copy, changes.keys())
            before = _survey_earlier(earlier, os.path.join(settings.root, SNAPSHOT_FILE), prefixed(progress, revision))
        except CompatcheckError as error:
            cause = str(error).replace(copy + os.sep, "")
            raise CompatcheckError(f"--since: commit {commit[:12]} can't be checked: {cause}") from error
        after = _survey(settings, progress, before, renames)
        differences = Differences(before, after, renames)
        died = differences.features(FeatureState.LIVE, FeatureState.DEAD)
        revived = differences.features(FeatureState.DEAD, FeatureState.LIVE)
    accepted = {entry.fingerprint for entry in baseline.entries} if baseline else set()
    findings = tuple(finding for finding in differences.new_findings if finding.fingerprint not in accepted)
    fixed = [finding for finding in differences.fixed_findings if concerns_paths(settings.paths, finding)]
    comparison = Comparison(
        revision=revision,
        commit=commit,
        versions=tuple(_version_changes(before, after)),
        older=sum(finding.severity is not Severity.NOTE for finding in differences.older_findings),
        fixed=sum(finding.severity is not Severity.NOTE for finding in fixed),
        died=died,
        revived=revived,
    )
    summary = after.result.summary
    summary = replace(
        summary, since=comparison, accepted=summary.accepted + len(differences.new_findings) - len(findings)
    )
    return Result(findings, differences.newly_unverified(), summary, after.result.features)


def _survey_earlier(earlier: Settings, todays_snapshot: str, progress: Progress) -> Survey:
    try:
        return _survey(earlier, progress)
    except CompatcheckError:
        if not os.path.isfile(todays_snapshot):
            raise
    # The change may be the one that adds, refreshes or repairs the snapshot.
    with open(todays_snapshot, "rb") as file:
        write_within(earlier.root, SNAPSHOT_FILE, file.read())
    return _survey(earlier, progress)


def _survey(
    settings: Settings, progress: Progress, earlier: Survey | None = None, renames: Mapping[str, str] | None = None
) -> Survey:
    with OpenProject(settings) as project:
        project.start_reading()
        return survey(project, project.inputs(settings), progress, earlier, renames)


def _from_root(path: str, repository: Repository, settings: Settings) -> str:
    return relative_path(os.path.join(repository.top, path), settings.root)


def _version_changes(before: Survey, after: Survey) -> Iterator[VersionChange]:
    """Imported libraries come first. A side that imports no library resolves no versions, so none is compared."""
    if not (before.versions and after.versions):
        return
    imported = before.imported.keys() | after.imported.keys()
    for name in sorted(before.versions.keys() | after.versions.keys(), key=lambda name: (name not in imported, name)):
        old, new = (", ".join(sorted(side.versions.get(name, ()), key=Version)) for side in (before, after))
        if old != new:
            yield VersionChange(name, old or None, new or None, name in imported)
