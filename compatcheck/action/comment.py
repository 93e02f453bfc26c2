"""Keeps one comment on a pull request up to date."""

import itertools
import os
from collections.abc import Iterator
from typing import Any

import httpx2

from compatcheck.action.job import ActionJob
from compatcheck.support.errors import CompatcheckError

_PAGE_SIZE = 100
_MOST_CHARACTERS = 65_000


def update_comment(job: ActionJob, text: str, *, may_create: bool) -> None:
    marker = f"<!-- compatcheck {job.key} -->\n"
    body = marker + text[:_MOST_CHARACTERS]
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    comments = f"{issues}/{job.pull_request}/comments"
    headers = {"Authorization": f"Bearer {job.token}", "Accept": "application/vnd.github+json"}
    try:
        with httpx2.Client(base_url=os.environ["GITHUB_API_URL"], headers=headers, timeout=30) as client:
            marked = (each for each in _listed(client, comments) if (each["body"] or "").startswith(marker))
            earlier = next((each for each in marked if _is_ours(client, each["user"] or {})), None)
            if earlier is None and may_create:
                client.post(comments, json={"body": body}).raise_for_status()
            elif earlier and earlier["body"].strip() != body.strip():
                client.patch(f"{issues}/comments/{earlier['id']}", json={"body": body}).raise_for_status()
    except httpx2.HTTPStatusError as error:
        status = error.response.status_code
        advice = ": it needs `pull-requests: write`, which a fork's run lacks" * (status in (403, 404))
        raise CompatcheckError(f"the host answered {status}{advice}") from error
    except (httpx2.HTTPError, ValueError) as error:
        raise CompatcheckError(f"the host's API is unavailable ({type(error).__name__})") from error


def _listed(client: httpx2.Client, path: str) -> Iterator[dict[str, Any]]:
    for number in itertools.count(1):
        page = client.get(path, params={"per_page": _PAGE_SIZE, "page": number}).raise_for_status().json()
        yield from page
        if len(page) < _PAGE_SIZE:
            return


def _is_ours(client: httpx2.Client, author: dict[str, Any]) -> bool:
    """Anyone can paste the marker. A job's own token has no user, and comments as a bot."""
    user = client.get("/user")
    return bool(author.get("login") == user.json()["login"] if user.is_success else author.get("type") == "Bot")
