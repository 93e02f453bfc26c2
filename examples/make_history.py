"""Copy the example into a new git repository whose last commit adds the guard."""

import shutil
import subprocess
import sys
from pathlib import Path

GIT = ["git", "-c", "user.name=example", "-c", "user.email=example@example.test", "-c", "commit.gpgsign=false"]

if __name__ == "__main__":
    example, copy = map(Path, sys.argv[1:])
    shutil.copytree(example, copy, dirs_exist_ok=True)
    subprocess.run([*GIT, "init", "--quiet"], cwd=copy, check=True)
    for source, message in (("trainer-before.txt", "Add the trainer"), ("formers/trainer.py", "Add magic send")):
        shutil.copyfile(example / source, copy / "formers/trainer.py")
        subprocess.run([*GIT, "add", "."], cwd=copy, check=True)
        subprocess.run([*GIT, "commit", "--quiet", "--no-verify", "--message", message], cwd=copy, check=True)
