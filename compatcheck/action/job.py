"""The action's inputs and the event that started the job, from the runner's environment variables."""

import json
import os
from typing import Any

from compatcheck.support import codec
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.records import Record


class ActionJob(Record, frozen=True):
    arguments: list[str]
    since: bool
    summary: bool
    comment: bool
    untrusted: bool
    token: str
    key: str  # the same in every run of this job with these inputs
    pull_request: int | None
    base_branch: str | None  # of the pull request or the merge queue


def read_job() -> ActionJob:
    """The token is removed from the environment, where a requirements file could expand it."""
    with open(os.environ["GITHUB_EVENT_PATH"], encoding="utf-8") as file:
        event = json.load(file)
    request, queued = event.get("pull_request"), event.get("merge_group")
    base_branch = request["base"]["ref"] if request else queued and queued["base_ref"].removeprefix("refs/heads/")
    arguments = os.environ["INPUT_ARGUMENTS"].split()
    identity = [os.environ.get(name, "") for name in ("GITHUB_WORKFLOW", "GITHUB_JOB", "INPUT_MATRIX", "INPUT_FOLDER")]
    return ActionJob(
        arguments=arguments,
        since=_flag("since"),
        summary=_flag("summary"),
        comment=_flag("comment"),
        untrusted=_is_from_fork(request) if os.environ["INPUT_UNTRUSTED"] == "auto" else _flag("untrusted"),
        token=os.environ.pop("INPUT_TOKEN", ""),
        key=codec.digest(identity, arguments)[:16],
        pull_request=request["number"] if request else None,
        base_branch=base_branch,
    )


def _flag(name: str) -> bool:
    value = os.environ[f"INPUT_{name.upper()}"]
    if value.lower() not in ("true", "false"):
        raise CompatcheckError(f"the input `{name}` must be true or false, not `{value}`")
    return value.lower() == "true"


def _is_from_fork(request: dict[str, Any] | None) -> bool:
    """The head's repository is null if the fork has been deleted."""
    return request is not None and (request["head"]["repo"] or {}).get("id") != request["base"]["repo"]["id"]
