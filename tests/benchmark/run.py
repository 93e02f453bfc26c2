"""Time compatcheck on PaddleFormers, beside `uv pip install` and `ty check`. No test run includes this.

    python -m tests.benchmark.run [--scale]

It needs uv and ty on PATH. The wheels are fetched once with `pip download`, and served on loopback.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.support.index import LoopbackIndex
from tests.support.project import Project

SOURCE = "paddleformers==1.2.0"
PINS = Path(__file__).with_name("pins.txt").read_text()
EDITED = "paddleformers/trainer/trainer.py"
LINK = {"latency": 0.02, "bandwidth": 100e6 / 8}
REPEATS = 5
# The project calls none of these functions of `paddle`, and no wrapper hides their keywords.
UNUSED_FUNCTIONS = ["kron", "hypot", "heaviside", "nextafter", "vander", "polygamma"]
COPIES = 10
# A child's peak memory starts at its parent's, so a small process in between does the measuring.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10, code, file=sys.stderr)
"""


def download(pins, folder):
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--dest", partial]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, *pins], check=True)
        partial.rename(folder)
    return sorted(folder.iterdir())


def timed(project, *command):
    """Seconds, peak MiB and standard output."""
    launch = [sys.executable, "-I", "-S", "-c", STOPWATCH, *map(str, command)]
    done = subprocess.run(launch, cwd=project.root, env=project.environment(), capture_output=True, text=True)
    seconds, peak, code = done.stderr.split()[-3:]
    if code not in ("0", "1"):
        raise SystemExit(done.stderr)
    return float(seconds), int(peak), done.stdout


def check(project, must_find=None):
    options = ["--format", "json", "--python-version", "3.11", "--index-url", project.index.url]
    seconds, peak, output = timed(project, "compatcheck", "check", *options, "--cache-dir", project.cache)
    findings = json.loads(output)["findings"]
    assert any(finding["rule"] == "dead-guard" for finding in findings)
    assert must_find is None or any(finding["api"] == must_find for finding in findings)
    return seconds, peak


def check_after_edit(project, number):
    with (project.root / EDITED).open("a") as file:
        file.write(f"def added_{number}():\n    import numpy.added_{number}\n")
    return check(project, f"numpy.added_{number}")[0]


def check_after_new_call(project, library, function):
    with (project.root / EDITED).open("a") as file:
        file.write(f"def added_{library}_{function}(x):\n    import {library}\n    {library}.{function}(x, colour=x)\n")
    return check(project, f"{library}.{function}")[0]


def check_after_new_pin(project, number):
    name = f"extra{number}"
    project.publish(f"{name}==1.0", {f"{name}.py": ""})
    with (project.root / "requirements.txt").open("a") as file:
        file.write(f"{name}==1.0\n")
    project.write({f"uses_{name}.py": f"from {name} import nothing\n"})
    return check(project, f"{name}.nothing")[0]


def compare_with_peer(project):
    index, environment = project.index, project.scratch / "environment"
    type_check = ["ty", "check", "--python", environment, "--output-format", "concise"]
    install = ["uv", "pip", "install", "--no-cache", "--python", environment, "--index-url", index.url]
    steps = [["uv", "venv", "--python", sys.executable, environment], [*install, "-r", "requirements.txt"], type_check]
    peer_cold = sum(timed(project, *step)[0] for step in steps)
    peer_bytes, index.bytes_sent = index.bytes_sent, 0
    peer_warm = statistics.median(timed(project, *type_check)[0] for _ in range(REPEATS))
    cold, peak = check(project)
    rows = {
        "cold, s": (cold, peer_cold),
        "transferred, MB": (index.bytes_sent / 1e6, peer_bytes / 1e6),
        "nothing changed, s": (statistics.median(check(project)[0] for _ in range(REPEATS)), peer_warm),
        "one edit, s": (statistics.median(check_after_edit(project, n) for n in range(REPEATS)), peer_warm),
    }
    first, *later = (check_after_new_call(project, "paddle", function) for function in UNUSED_FUNCTIONS)
    rows["first new API, s"], rows["later new API, s"] = (first, peer_warm), (statistics.median(later), peer_warm)
    rows["one more pin, s"] = statistics.median(check_after_new_pin(project, n) for n in range(REPEATS)), peer_warm
    print(f"{'':20}{'ours':>8}{'peer':>8}{'ratio':>8}")
    for name, (ours, peer) in rows.items():
        print(f"{name:20}{ours:8.2f}{peer:8.2f}{ours / peer:8.3f}")
    print(f"peak memory, MiB    {peak:8}")


def compare_with_copies(project, sources):
    one = check(project)
    shutil.rmtree(project.cache)
    for copy in range(1, COPIES):
        old, new = "paddleformers", f"formers{copy}"
        ending = f"\nCOPY = {copy}\n".encode()  # so that no file's facts can be shared
        project.write(
            {p.replace(old, new): text.replace(old.encode(), new.encode()) + ending for p, text in sources.items()}
        )
    many = check(project)
    print(f"one copy: {one[0]:.1f} s, {one[1]} MiB; {COPIES} copies: {many[0]:.1f} s, {many[1]} MiB")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", action="store_true", help=f"compare one copy of the code with {COPIES}")
    parser.add_argument("--wheels", type=Path, default=Path(tempfile.gettempdir(), "compatcheck-benchmark"))
    arguments = parser.parse_args()
    os.makedirs(arguments.wheels, exist_ok=True)
    with zipfile.ZipFile(download([SOURCE], arguments.wheels / "source")[0]) as archive:
        sources = {name: archive.read(name) for name in archive.namelist() if name.endswith(".py")}
    with tempfile.TemporaryDirectory() as scratch, LoopbackIndex(**LINK) as index:
        for wheel in download(PINS.split(), arguments.wheels / "pins"):
            index.add(wheel)
        project = Project(Path(scratch), index).write({**sources, "requirements.txt": PINS})
        if arguments.scale:
            compare_with_copies(project, sources)
        else:
            compare_with_peer(project)


if __name__ == "__main__":
    main()
