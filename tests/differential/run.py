"""Compares compatcheck with CPython. It installs and runs the libraries, so give it only ones that you trust."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from packaging.utils import canonicalize_name, parse_wheel_filename

HERE = Path(__file__).parent
KINDS = ("module", "name", "member", "value", "call")
RULES = "missing-import,missing-attribute,bad-call,broken-dependency"
LINES_OF_A_QUESTION = 3
# By whether the code works, and by our verdict.
OUTCOMES = {
    (True, "absent"): "false alarm",
    (False, "absent"): "absent found",
    (False, "unknown"): "absent missed",
    (False, "present"): "absent called present",
    (True, "unknown"): "present but unknown",
    (True, "present"): "present found",
}


class Question(NamedTuple):
    kind: str
    statement: str
    expression: str
    works: bool


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", *arguments], check=True)


def ask_cpython(pin, folder, options):
    """Leave the wheels and `truth.jsonl` in the folder."""
    pip("download", "--only-binary", ":all:", "--dest", folder / "wheels", pin)
    wheels = {parse_wheel_filename(wheel.name)[0]: wheel for wheel in (folder / "wheels").iterdir()}
    with zipfile.ZipFile(wheels[canonicalize_name(pin.partition("==")[0])]) as wheel:
        files = wheel.namelist()
    with tempfile.TemporaryDirectory() as scratch:
        site, partial = Path(scratch, "site"), folder / "truth.partial"
        pip("install", "--no-index", "--no-deps", "--no-compile", "--target", site, *wheels.values())
        arguments = [site, partial, str(options.seed), str(options.modules), *files]
        subprocess.run(
            [sys.executable, "-I", "-S", "-B", HERE / "truth.py", *arguments],
            cwd=scratch,
            env={"HOME": scratch},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )
    if not partial.stat().st_size:
        sys.exit(f"{pin}: none of its modules could be imported")
    partial.rename(folder / "truth.jsonl")


def questions_in(folder, options):
    lines = sorted(set((folder / "truth.jsonl").read_text(encoding="utf-8").splitlines()))
    questions = [Question(*json.loads(line)) for line in lines]
    for kind in options.kind or KINDS:
        for works in (True, False):
            group = [question for question in questions if (question.kind, question.works) == (kind, works)]
            most = options.sample if works else options.sample // 4
            yield from sorted(random.Random(options.seed).sample(group, min(most or len(group), len(group))))


def ask_compatcheck(questions, wheels, command):
    """The verdict on each question, with its reason."""
    releases = (parse_wheel_filename(wheel.name) for wheel in wheels.iterdir())
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        project.mkdir()
        (project / "requirements.txt").write_text("".join(f"{name}=={version}\n" for name, version, *_ in releases))
        code = (f"def use_{n}(x):\n    {one.statement}\n    {one.expression}\n" for n, one in enumerate(questions))
        (project / "questions.py").write_text("".join(code), encoding="utf-8")
        python = "{}.{}.{}".format(*sys.version_info)
        flags = ["--format", "json", "--exit-zero", "--select", RULES, "--python-version", python, "--no-index"]
        places = ["--find-links", wheels, "--cache-dir", Path(scratch, "cache")]
        done = subprocess.run([command, "check", *flags, *places], cwd=project, stdout=subprocess.PIPE, check=True)
    result, verdicts = json.loads(done.stdout), [("present", "")] * len(questions)
    for entry in result["unverified"]:
        number, line = divmod(entry["line"] - 1, LINES_OF_A_QUESTION)
        if line == LINES_OF_A_QUESTION - 1 or not questions[number].expression:
            verdicts[number] = ("unknown", entry["reason"])
    for finding in result["findings"]:
        verdicts[(finding["line"] - 1) // LINES_OF_A_QUESTION] = ("absent", finding["message"])
    return verdicts


def compare(pin, folder, options):
    """Print each disagreement, and count the outcomes by kind."""
    questions, counts = list(questions_in(folder, options)), Counter()
    verdicts = ask_compatcheck(questions, folder / "wheels", options.command)
    for question, (verdict, reason) in zip(questions, verdicts, strict=True):
        outcome = OUTCOMES[question.works, verdict]
        counts[question.kind, outcome] += 1
        if not outcome.endswith("found"):
            code = "; ".join(filter(None, [question.statement, question.expression]))
            print(outcome, question.kind, pin, code, reason, sep="\t", flush=True)
    return counts


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pins", nargs="*", metavar="NAME==VERSION", help="default: those in pins.txt")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the wheels and CPython's answers for a rerun")
    parser.add_argument("--modules", type=int, default=0, help="import at most this many modules of a library")
    parser.add_argument("--sample", type=int, default=0, help="questions of a kind that work; a quarter as many fail")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--kind", action="append", choices=KINDS, help="ask only these; may be repeated")
    parser.add_argument("--command", default=Path(sys.executable).with_name("compatcheck"))
    return parser.parse_args()


def main():
    options, counts = parse_options(), Counter()
    listed = (line.partition("#")[0].strip() for line in (HERE / "pins.txt").read_text().splitlines())
    with tempfile.TemporaryDirectory() as scratch:
        for pin in options.pins or filter(None, listed):
            folder = Path(options.keep or scratch, pin).resolve()
            if not (folder / "truth.jsonl").exists():
                ask_cpython(pin, folder, options)
            counts += compare(pin, folder, options)
    print(f"\n{'':22}", *(f"{kind:>8}" for kind in KINDS))
    for outcome in OUTCOMES.values():
        print(f"{outcome:22}", *(f"{counts[kind, outcome]:8}" for kind in KINDS))
    return any(counts[kind, "false alarm"] for kind in KINDS)


if __name__ == "__main__":
    sys.exit(main())
