"""`check --since`: check the merge base and the working tree, and keep what is new."""

import os
import shutil
import tempfile
from collections.abc import Iterator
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
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.paths import relative_path
from compatcheck.support.progress import Progress, prefixed
from compatcheck.suppress.baseline import read_baseline
from compatcheck.suppress.selection import concerns_paths


def check_since(settings: Settings, revision: str, progress: Progress) -> Result:
    repository = Repository.holding(settings.root)
    commit = repository.merge_base(revision)
    baseline = read_baseline(settings.root)
    renames = {
        _from_root(old, repository, settings): _from_root(new, repository, settings)
        for old, new in repository.changes(commit).items()
        if old != new
    }
    with tempfile.TemporaryDirectory(prefix="compatcheck-") as scratch:
        copy = os.path.realpath(scratch)
        progress(f"exporting {revision}")
        repository.export(commit, copy)
        try:
            before = _survey_copy(settings, repository.top, copy, prefixed(progress, revision))
        except CompatcheckError as error:
            cause = str(error).replace(copy + os.sep, "")
            raise CompatcheckError(f"--since: commit {commit[:12]} can't be checked: {cause}") from error
        with OpenProject(settings) as project:
            project.start_reading()
            after = survey(project, project.inputs(settings), progress, before, renames)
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


def _survey_copy(settings: Settings, top: str, copy: str, progress: Progress) -> Survey:
    root = os.path.normpath(os.path.join(copy, os.path.relpath(settings.root, top)))
    if os.path.realpath(root) != root:
        raise CompatcheckError("the project's folder is ignored by git, or was a link")
    os.makedirs(root, exist_ok=True)  # the project may be newer than the commit
    snapshot, old_snapshot = (os.path.join(folder, SNAPSHOT_FILE) for folder in (settings.root, root))
    if os.path.isfile(snapshot) and not os.path.lexists(old_snapshot):
        shutil.copyfile(snapshot, old_snapshot)  # so that the change which adds a snapshot can be checked offline
    earlier = settings_in_copy(settings, top, copy)
    with OpenProject(earlier) as project:
        project.start_reading()
        return survey(project, project.inputs(earlier), progress)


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
