"""The action's two steps: `prepare` names the cache, and `run` runs compatcheck and publishes its report."""

import os
import subprocess
import sys
from collections.abc import Sequence

from compatcheck.action.comment import update_comment
from compatcheck.action.history import fetch_merge_base, trust_workspace
from compatcheck.action.job import ActionJob, read_job
from compatcheck.cli import exit_codes
from compatcheck.report.plain import printable, without_credentials
from compatcheck.support.errors import CompatcheckError

_COMPATCHECK = (sys.executable, "-P", "-m", "compatcheck")  # -P keeps the checked code off the import path
_WITH_MARKDOWN = ("check", "upgrade", "report")
_WITHOUT_REPORT = {"--write", "--write-baseline", "--diff", "--help"}
_COULD_NOT_CHECK = "## compatcheck\n\n**The check could not be done.** The job's log names the cause.\n"


def prepare(job: ActionJob) -> int:
    outputs = {"cache-folder": _cache_folder(), "key": job.key, "untrusted": str(job.untrusted).lower()}
    _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
    return exit_codes.CLEAN


def run(job: ActionJob) -> int:
    os.environ["COMPATCHECK_CACHE_DIR"] = _cache_folder()
    trust_workspace()
    command, *options = job.arguments or ["check"]
    if job.untrusted and command not in ("explain", "cache"):
        options.insert(0, "--untrusted")
    if job.since and job.base_branch and command == "check":
        options.insert(0, f"--since={fetch_merge_base(job.base_branch, job.token)}")
    code = subprocess.run([*_COMPATCHECK, command, *options]).returncode
    wants_comment = job.comment and job.pull_request is not None
    if (job.summary or wants_comment) and command in _WITH_MARKDOWN and _WITHOUT_REPORT.isdisjoint(options):
        report = _markdown(command, options) if code in (exit_codes.CLEAN, exit_codes.FINDINGS) else _COULD_NOT_CHECK
        if job.summary:
            _append("GITHUB_STEP_SUMMARY", report)
        if wants_comment:
            _comment(job, report, code)
    return code


def _markdown(command: str, options: Sequence[str]) -> str:
    """The same command again, which the cache makes quick."""
    kept = [option for option in options if option not in ("--refresh", "--fix", "--")]
    extra = ["--format=markdown", "--output-file=-", *["--no-fix"] * (command == "check")]
    done = subprocess.run([*_COMPATCHECK, command, *kept, *extra], capture_output=True, encoding="utf-8")
    if not done.stdout:
        _annotate("warning", f"no Markdown report was made: {done.stderr.strip()}")
    return done.stdout or _COULD_NOT_CHECK


def _comment(job: ActionJob, report: str, code: int) -> None:
    """A report with no section of its own has no news. It replaces an earlier comment, but doesn't start one."""
    has_news = code != exit_codes.CLEAN or "\n### " in report.replace("\n### What was verified", "")
    try:
        update_comment(job, report, may_create=has_news)
    except CompatcheckError as error:
        _annotate("warning", f"no comment was posted: {error}")


def _cache_folder() -> str:
    """From the variable, since in a container the `runner.temp` expression gives the host's path."""
    return os.path.join(os.environ["RUNNER_TEMP"], "compatcheck-cache")


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def _annotate(level: str, message: str) -> None:
    print(f"::{level} title=compatcheck::{printable(without_credentials(message)).replace('%', '%25')}", flush=True)


def main(step: str) -> int:
    try:
        return {"prepare": prepare, "run": run}[step](read_job())
    except (CompatcheckError, OSError) as error:
        _annotate("error", str(error))
        return exit_codes.COULD_NOT_CHECK


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
