"""Generated packages, judged by CPython itself."""

import json
import os
import random
import subprocess
import sys

import pytest

from tests.support.packages import installed, package_of, queries_of

PACKAGES = int(os.environ.get("FUZZ_SEEDS", "200"))
JUDGE = """
import json, sys
found = {}
for query in json.load(sys.stdin):
    module, name = query.split(":")
    for loaded in [loaded for loaded in sys.modules if loaded.startswith("kit")]:
        del sys.modules[loaded]
    try:
        exec(f"import {module}", {})
    except Exception:
        continue
    try:
        exec(f"from {module} import {name}", {})
        found[query] = "present"
    except ImportError:
        found[query] = "absent"
json.dump(found, sys.stdout)
"""


@pytest.fixture(scope="module")
def truth(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    for seed in range(PACKAGES):
        (folder / f"kit{seed}").mkdir()
        for path, text in package_of(seed).items():
            (folder / path).write_text(text)
    queries = [query for seed in range(PACKAGES) for query in queries_of(seed)]
    command = [sys.executable, "-S", "-B", "-c", JUDGE]
    done = subprocess.run(
        command, input=json.dumps(queries), cwd=folder, env={"SET": "gamma"}, capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout)


def test_a_verdict_is_never_the_opposite_of_what_cpython_does(truth):
    verdicts = {
        query: verdict
        for seed in range(PACKAGES)
        for query, verdict in installed(package_of(seed)).verdicts(queries_of(seed)).items()
    }
    wrong = {query: verdicts[query] for query, real in truth.items() if verdicts[query] not in (real, "unknown")}
    assert wrong == {}
    for real in ("present", "absent"):
        told = [verdicts[query] == real for query in truth if truth[query] == real]
        assert sum(told) > 0.6 * len(told) > 300


def test_an_answer_does_not_depend_on_earlier_questions():
    for seed in range(PACKAGES // 2):
        files, queries = package_of(seed), queries_of(seed)
        queries += sorted({query.partition(":")[0] for query in queries})
        shared = installed(files)
        warm = {query: shared.ask(query) for query in random.Random(seed).sample(queries, len(queries))}
        assert warm == {query: installed(files).ask(query) for query in queries}, seed
