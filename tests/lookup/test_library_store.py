"""What was learnt of a library outlives a change of other pins, and is dropped with any wheel that it rests on."""

import itertools

# The veto may read where a class is defined, to search the new wheel for stores on it.
FORBID_READING_KIT = """
from compatcheck.wheels.archive import Archive
read = Archive.read
def guarded(self, path):
    assert path not in ("kit/fast.py", "kit/tools.py", "base.py", "early.py"), path
    return read(self, path)
Archive.read = guarded
"""
FORBID_EVALUATING = """
from compatcheck.surface.surface import Surface
ask = Surface.ask
def guarded(self, query):
    assert query.module != "kit", query
    return ask(self, query)
Surface.ask = guarded
"""

KIT = {
    "kit/__init__.py": """
        import importlib.metadata
        import base

        if importlib.metadata.version("marker") == "1.0":
            def old(): ...
        class Client(base.Base): ...
        def make() -> Client: ...
    """,
    "kit/fast.py": "from engine import run\n",
    "kit/tools.py": "def moved(): ...\n",
}
APP = """
    import early
    import kit
    from kit import moved
    from kit.fast import run

    kit.old()
    kit.added()
    kit.Client().send()
    kit.make().stream()
    if kit.base.LEVEL > 1:
        kit.newer()
"""


def publish_all(project):
    project.publish("kit==1.0", KIT)
    project.publish("early==1.0", {"early.py": "import kit.fast\n"})
    project.publish("base==1.0", {"base.py": "LEVEL = 1\nclass Base:\n    def send(self): ...\n"})
    project.publish("base==2.0", {"base.py": "LEVEL = 2\nclass Base: ...\n"})
    project.publish("engine==1.0", {"engine.py": ""})
    project.publish("engine==2.0", {"engine.py": "def run(): ...\n"})
    for version in ("1.0", "2.0"):
        project.publish(f"marker=={version}", {"marker.py": ""})
    project.publish("addon==1.0", {"addon.py": "import kit\nkit.added = print\n"}, requires=["kit"])
    streaming = "import kit\nclass Streaming(kit.Client):\n    def stream(self): ...\n"
    project.publish("streams==1.0", {"streams.py": streaming}, requires=["kit"])
    project.write({"app.py": APP})


def pin(project, versions):
    project.write({"requirements.txt": "".join(f"{name}=={version}\n" for name, version in versions.items())})


def test_cached_and_cold_results_agree_as_pins_change(project):
    publish_all(project)
    first = {"kit": "1.0", "early": "1.0", "base": "1.0", "marker": "1.0"}
    changes = [
        {},
        {"engine": "1.0"},  # an import that no wheel satisfied
        {"engine": "2.0"},
        {"base": "2.0"},  # a base class, and a condition of the project
        {"marker": "2.0"},  # only its version is read
        {"addon": "1.0"},  # the veto finds a store
        {"streams": "1.0"},  # the veto finds a subclass
    ]
    outcomes = []
    for number, change in enumerate(changes):
        pin(project, first | change)
        cached, cold = project.check().json, project.check("--cache-dir", project.scratch / f"cold{number}").json
        assert cached == cold, change
        outcomes.append([[each["api"] for each in cold[part]] for part in ("findings", "unverified")])
    assert all(one != other for one, other in itertools.pairwise(outcomes)), outcomes
    assert outcomes[0] not in outcomes[3:], outcomes


def test_one_more_pin_reads_no_other_library(project):
    publish_all(project)
    versions = {"kit": "1.0", "early": "1.0", "base": "2.0", "marker": "1.0"}
    pin(project, versions)
    before = project.check().places
    project.publish("small==1.0", {"small.py": ""})
    pin(project, versions | {"small": "1.0"})
    project.write({"uses.py": "from small import nothing\n"})
    assert project.check(before=FORBID_READING_KIT).places == [*before, "uses.py:1 missing-import"]


def test_after_one_new_api_the_next_ones_come_from_a_summary_and_agree_with_a_cold_run(project):
    functions = "".join(f"def f{number}(a, *, size=1): ...\n" for number in range(4))
    project.publish(
        "kit==1.0",
        {"kit/__init__.py": f"from kit import ops\nfrom base import *\n{functions}", "kit/ops.py": functions},
    )
    project.publish("base==1.0", {"base.py": "def shared(a): ...\n"})
    project.publish("base==2.0", {"base.py": "def shared(a, size): ...\n"})
    pin(project, {"kit": "1.0", "base": "1.0"})
    project.write({"app.py": "import kit\nkit.f0(1)\n"}).check()
    project.write({"first.py": "import kit\nkit.f1(1)\nkit.ops.f1(1)\n"}).check()
    project.write(
        {"later.py": "import kit\nkit.f2(1, size=2)\nkit.f3(1, colour=2)\nkit.ops.f2(1, 2)\nkit.shared(1, size=2)\n"}
    )
    warm = project.check(before=FORBID_EVALUATING)
    assert [place.partition(" ")[0] for place in warm.places] == ["later.py:3", "later.py:4", "later.py:5"]
    assert warm.json == project.check("--cache-dir", project.scratch / "cold").json
    pin(project, {"kit": "1.0", "base": "2.0"})
    assert [place.partition(" ")[0] for place in project.check().places] == ["later.py:3", "later.py:4"]
