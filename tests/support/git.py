"""Commits in a throwaway project."""

import subprocess

_OPTIONS = ["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"]


def git(folder, *arguments):
    return subprocess.run(["git", *_OPTIONS, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit(project, files):
    """Write `files` and commit everything. The first commit makes the repository, with the branch `main`."""
    if not (project.root / ".git").exists():
        git(project.root, "init", "--initial-branch", "main")
    project.write(files)
    git(project.root, "add", "--all")
    git(project.root, "commit", "--allow-empty", "--message", "A step")
    return project
