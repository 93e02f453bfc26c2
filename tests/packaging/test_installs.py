import subprocess
import sys
import venv
import zipfile

import pytest

from tests.support.magic import MENDED_APP, with_dead_guard


def run(project, variables, *command):
    environment = project.environment(**variables)
    return subprocess.run(command, cwd=project.root, env=environment, capture_output=True, text=True, timeout=600)


def built_wheel(project, variables, repository):
    done = run(
        project, variables, sys.executable, "-m", "pip", "wheel", "-w", project.scratch, f"git+{repository.as_uri()}"
    )
    assert done.returncode == 0, done.stderr
    (wheel,) = project.scratch.glob("*.whl")
    # Other tests build in this copy, so only its committed files count.
    sources = subprocess.check_output(["git", "ls-files", "compatcheck", "rules"], cwd=repository, text=True).split()
    wanted = {name.replace("rules/", "compatcheck_rules/") for name in sources}
    with zipfile.ZipFile(wheel) as archive:
        assert wanted - set(archive.namelist()) == set(), "setup.cfg must list every package and kind of data"
    return wheel


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_installed_outside_the_checkout(project, repository, offline_pip, source):
    venv.create(environment := project.scratch / "env", symlinks=True)
    wanted = built_wheel(project, offline_pip, repository) if source == "wheel" else f"git+{repository.as_uri()}"
    installed = run(project, offline_pip, environment / "bin/python", "-m", "pip", "install", wanted)
    assert installed.returncode == 0, installed.stderr

    command = environment / "bin/compatcheck"
    checked = run(with_dead_guard(project), offline_pip, command, "check", "--index-url", project.index.url)
    assert (checked.returncode, "error[dead-guard]" in checked.stdout) == (1, True), checked.stderr
    assert run(project, offline_pip, command, "explain", "dead-guard").stdout.startswith("# dead-guard")


def test_the_hook_fails_on_the_bug_and_on_a_commit_of_only_a_pin(project, repository, offline_pip, commit_all):
    def hook(*arguments):
        subprocess.run(["git", "add", "."], cwd=project.root, check=True)
        done = run(project, offline_pip, sys.executable, "-m", "pre_commit", *arguments)
        return done.returncode, done.stdout + done.stderr

    with_dead_guard(project).write({"compatcheck.toml": f'no-index = true\nfind-links = ["{project.wheels}"]\n'})
    commit_all(project.root)
    code, said = hook("try-repo", repository, "compatcheck")
    assert (code, "error[dead-guard]" in said) == (1, True), said

    # From here on, the documented way: a snapshot, no wheels at hand, and an environment that pre-commit keeps.
    revision = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=repository, text=True).strip()
    config = f"repos: [{{repo: '{repository}', rev: '{revision}', hooks: [{{id: compatcheck, args: [--offline]}}]}}]"
    project.write({".pre-commit-config.yaml": config, "compatcheck.toml": ""})
    project.write({"requirements.txt": "kit==2.0\n", "app.py": MENDED_APP})
    assert project.run("snapshot").code == 0
    code, said = hook("run")
    assert (code, "Passed" in said) == (0, True), said

    commit_all(project.root)
    project.write({"scratch.py": "from kit import nothing\n"})
    done = run(project, offline_pip, sys.executable, "-m", "pre_commit", "run")
    assert done.returncode == 0, done.stdout
    project.write({"requirements.txt": "kit==1.0\n"})
    code, said = hook("run")
    assert (code, "compatcheck snapshot" in said) == (1, True), said
