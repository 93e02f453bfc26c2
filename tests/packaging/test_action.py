"""The shell steps of action.yml, run as a runner would, against a mock of the host's API on loopback."""

import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
import yaml

from tests.support.git import commit, git
from tests.support.magic import APP, MISSING, publish_kit

TOKEN = "the-job-token"
BOT = {"login": "github-actions[bot]", "type": "Bot"}


class Host(BaseHTTPRequestHandler):
    def respond(self):
        server, address = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, reply = 200, {}
        if self.headers["Authorization"] != f"Bearer {TOKEN}" or address.path == "/user":
            status = 403
        elif self.command == "GET" and address.path == "/repos/team/app/issues/7/comments":
            size, page = (int(parse_qs(address.query)[name][0]) for name in ("per_page", "page"))
            reply = server.comments[size * (page - 1) : size * page]
        elif self.command == "POST" and address.path == "/repos/team/app/issues/7/comments":
            server.comments.append({"id": len(server.comments), "user": BOT, **body})
        elif self.command == "PATCH" and address.path.startswith("/repos/team/app/issues/comments/"):
            server.comments[int(address.path.rpartition("/")[2])].update(body)
        else:
            status = 404
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PATCH = respond  # noqa: N815

    def log_message(self, *_):
        pass


class Runner:
    def __init__(self, project, action, host):
        self.project, self.action, self.host = project, action, host
        self.workspace, self.temp = project.scratch / "workspace", project.scratch / "temp"
        self.temp.mkdir()
        self.variables = {"PATH": f"{sys.prefix}/bin:{project.environment()['PATH']}"}

    def check_out(self):
        """As the checkout action does: one commit, and no branch."""
        subprocess.run(["rm", "-rf", self.workspace], check=True)
        git(self.project.scratch, "init", self.workspace)
        git(self.workspace, "remote", "add", "origin", self.project.root.as_uri())
        git(self.workspace, "fetch", "--depth=1", "origin", "topic")
        git(self.workspace, "checkout", "FETCH_HEAD")

    def step(self, name, *, fork=False, job="check", matrix="null", **inputs):
        given = {key: value["default"] for key, value in self.action["inputs"].items()} | {"token": TOKEN} | inputs
        given["args"] += f" --index-url {self.project.index.url}"
        values = {f"inputs.{key}": value for key, value in given.items()}
        values |= {"steps.python.outputs.python-path": sys.executable, "toJSON(matrix)": matrix}
        step = next(step for step in self.action["runs"]["steps"] if step.get("name") == name)
        request = {"number": 7, "base": {"ref": "main", "repo": {"id": 1}}, "head": {"repo": {"id": 1 + fork}}}
        (self.temp / "event").write_text(json.dumps({"pull_request": request}))
        for file in ("output", "summary"):
            (self.temp / file).write_text("")
        variables = self.project.environment(
            **{key: re.sub(r"\$\{\{ (.+?) \}\}", lambda m: values[m[1]], text) for key, text in step["env"].items()},
            **self.variables,
            RUNNER_TEMP=str(self.temp),
            GITHUB_API_URL=f"http://127.0.0.1:{self.host.server_port}",
            GITHUB_SERVER_URL="https://example.test",
            GITHUB_REPOSITORY="team/app",
            GITHUB_JOB=job,
            GITHUB_WORKSPACE=str(self.workspace),
            GITHUB_EVENT_PATH=str(self.temp / "event"),
            GITHUB_OUTPUT=str(self.temp / "output"),
            GITHUB_STEP_SUMMARY=str(self.temp / "summary"),
        )
        command = ["bash", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, cwd=self.workspace, env=variables, capture_output=True, text=True)

    def run(self, **inputs):
        self.check_out()
        done = self.step("Run compatcheck", **inputs)
        assert "Traceback" not in done.stderr, done.stderr
        return done


@pytest.fixture
def runner(project, checkout):
    """The branch `topic` adds a dead guard, far from where it left `main`. Both have an older fault."""
    commit(publish_kit(project), {"requirements.txt": "kit==1.0\n", "a_old.py": MISSING})
    git(project.root, "switch", "--create", "topic")
    commit(project, {"app.py": APP, "compatcheck.py": "raise SystemExit('the checked code was run')"})
    for _ in range(25):
        git(project.root, "commit", "--allow-empty", "--message", "more")
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as host:
        host.comments = []
        threading.Thread(target=host.serve_forever, args=(0.02,), daemon=True).start()
        yield Runner(project, yaml.safe_load((checkout / "action.yml").read_text()), host)
        host.shutdown()


def annotated(done):
    return re.findall(r"^::error file=([^,]+)", done.stdout, re.MULTILINE)


def test_by_default_it_annotates_the_whole_project_and_writes_the_summary(runner):
    done = runner.run()
    assert (done.returncode, annotated(done), runner.host.comments) == (1, ["a_old.py", "app.py"], [])
    assert "`enable_magic` does nothing" in (runner.temp / "summary").read_text()
    assert any((runner.temp / "compatcheck-cache").iterdir())
    assert annotated(runner.run(args="--exclude *_old.py", summary="false")) == ["app.py"]
    assert (runner.temp / "summary").read_text() == ""


def test_it_fetches_the_merge_base_and_keeps_one_comment_up_to_date(runner):
    comments, review = runner.host.comments, {"since": "true", "comment": "true"}
    comments += [{"id": number, "body": "Nice.", "user": {"login": "someone", "type": "User"}} for number in range(120)]
    done = runner.run(**review)
    assert (done.returncode, annotated(done), len(comments)) == (1, ["app.py"], 121)
    assert "1 new error" in comments[120]["body"]

    pasted = comments[0]["body"] = comments[120]["body"]
    commit(runner.project, {"requirements.txt": "kit==2.0\n", "app.py": ""})
    assert (runner.run(**review).returncode, len(comments), comments[0]["body"]) == (0, 121, pasted)
    assert "| kit | 1.0 | 2.0 |" in comments[120]["body"]

    commit(runner.project, {"compatcheck.toml": "no such syntax"})
    assert (runner.run(**review).returncode, len(comments)) == (2, 121)
    assert "could not be done" in comments[120]["body"]


def test_a_change_with_no_news_starts_no_comment(runner):
    commit(runner.project, {"app.py": ""})
    assert (runner.run(since="true", comment="true").returncode, runner.host.comments) == (0, [])


def test_a_fork_is_untrusted_and_a_refused_comment_is_only_a_warning(runner):
    commit(runner.project, {"compatcheck.toml": 'output-file = "report.txt"'})
    done = runner.run(since="true", comment="true", fork=True, token="read-only")
    assert (done.returncode, annotated(done)) == (1, ["app.py"])
    assert "--untrusted left out the setting `output-file`" in done.stdout
    assert "::warning title=compatcheck::no comment was posted: the host answered 403" in done.stdout


def test_a_mistyped_input_is_named(runner):
    done = runner.run(since="main")
    assert (done.returncode, "the input `since` must be true or false" in done.stdout) == (2, True)


def test_it_installs_itself_and_gives_each_job_and_target_its_own_cache(runner, repository, offline_pip):
    runner.check_out()
    runner.variables = {**offline_pip, "GITHUB_ACTION_PATH": str(repository)}
    done = runner.step("Install compatcheck")
    assert done.returncode == 0, done.stderr
    assert runner.step("Run compatcheck").returncode == 1

    def outputs(**inputs):
        assert runner.step("Install compatcheck", **inputs).returncode == 0
        return dict(line.split("=", 1) for line in (runner.temp / "output").read_text().splitlines())

    # Installing takes seconds, so from here on the step runs only its last line.
    install = next(step for step in runner.action["runs"]["steps"] if step.get("id") == "prepare")
    install["run"] = f"{runner.temp}/compatcheck/bin/{install['run'].splitlines()[-1]}"
    usual = outputs()
    others = [outputs(job="other"), outputs(matrix='{"os": "arm"}'), outputs(args="--python-version 3.9,3.13")]
    assert (usual, len({each["key"] for each in (usual, *others)})) == (outputs(), 4)
    assert any((runner.temp / usual["cache-folder"]).iterdir())
    assert (usual["untrusted"], outputs(fork=True)["untrusted"]) == ("false", "true")
