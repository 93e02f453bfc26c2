"""Fetches the commits that `--since` needs and that a shallow clone lacks."""

import base64
import os
import subprocess

from compatcheck.support.errors import CompatcheckError

_DEPTHS = ("--depth=20", "--deepen=500", "--unshallow")


def trust_workspace() -> None:
    """In a container, the checkout belongs to another user, and git refuses to read it."""
    os.environ.update(_with_git_config({"safe.directory": [os.environ["GITHUB_WORKSPACE"]]}))


def fetch_merge_base(branch: str, token: str) -> str:
    """Fetch until HEAD and `branch` have a commit in common, and return the branch's name in this clone."""
    name, refspec = f"origin/{branch}", f"+refs/heads/{branch}:refs/remotes/origin/{branch}"
    head = _git("rev-parse", "HEAD")
    if head.returncode:
        raise CompatcheckError(f"`since` needs a checkout made with git: {head.stderr.strip()}")
    for depth in _DEPTHS:
        if _git("merge-base", name, "HEAD").returncode == 0:
            break
        is_shallow = _git("rev-parse", "--is-shallow-repository").stdout.strip() == "true"
        wanted = [depth, "origin", refspec, head.stdout.strip()] if is_shallow else ["origin", refspec]
        fetched = _git("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *wanted, token=token)
        if fetched.returncode:
            raise CompatcheckError(f"can't fetch the base branch {branch}: {fetched.stderr.strip()}")
    return name


def _git(*arguments: str, token: str = "") -> subprocess.CompletedProcess[str]:
    variables = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    if token:
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        # The empty value drops the header that the checkout may have stored, since the host refuses two.
        headers = ["", f"Authorization: basic {login}"]
        variables |= _with_git_config({f"http.{os.environ['GITHUB_SERVER_URL']}/.extraheader": headers})
    return subprocess.run(["git", *arguments], env=variables, capture_output=True, text=True, errors="replace")


def _with_git_config(config: dict[str, list[str]]) -> dict[str, str]:
    """The variables that add to git's configuration without writing it to disk."""
    count, variables = int(os.environ.get("GIT_CONFIG_COUNT") or 0), dict[str, str]()
    for key, values in config.items():
        for value in values:
            variables |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            count += 1
    return {**variables, "GIT_CONFIG_COUNT": str(count)}
