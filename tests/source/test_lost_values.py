import pytest

KIT = {"kit/__init__.py": "class Client:\n    def send(self) -> 'Client': ...\n"}


def check(project, code, *options):
    project.publish("kit==1.0", KIT)
    files = {"requirements.txt": "kit==1.0", "own.py": "", "app.py": f"import os, own, kit\n{code}\n"}
    return project.write(files).check(*options)


def test_values_that_come_from_no_library_are_not_counted(project):
    code = """
with open("a") as file, own.lock() as lock:
    file.read(), lock.release()
for name in os.listdir():
    name.upper()
def work(client):
    client.send()
    ("%s" % kit).upper()
    (not kit).real
class Job:
    def __init__(self):
        self.client = kit.Client()
        print(self.client)
class Other:
    def run(self):
        self.client.send()
"""
    assert check(project, code).json["unverified"] == []


@pytest.mark.parametrize(
    ("code", "api", "cause"),
    [
        ("with kit.Client() as c: c.x", "kit.Client().__enter__().x", "`with`"),
        ("async def f(): (await kit.Client()).x(1)", "kit.Client().x", "`await`"),
        ("for a, c in kit.Client(): c.x.y", "kit.Client()[].x.y", "a loop"),
        ("[c.x for c in kit.Client()]", "kit.Client()[].x", "a loop"),
        ("kit.Client()[0].x", "kit.Client()[].x", "a subscript"),
        ("a, c = kit.Client(); d = c; d.x", "kit.Client()[].x", "an unpacking"),
        ("c = kit.Client(); c += 1; c.x", "kit.Client().x", "an operator"),
        ("c = own.c or kit.Client(); c.x", "kit.Client().x", "a conditional"),
        ("c = kit.Client()\nif own.c: c = 1\nc.x", "kit.Client().x", "several bindings"),
        ("c = kit.Client(); isinstance(c, own.C); c.x", "kit.Client().x", "class may change"),
        ("def f(c: kit.Client): c.x", "kit.Client().x", "a parameter"),
        ("class A:\n def f(self): self.c.x\n def g(self): self.c = kit.Client()", "kit.Client().x", "`self`"),
        ("own.thing.x = 1; kit.Client().x", "kit.Client().x", "the project sets"),
        ("kit.Client().send().send().send().x", "kit.Client().send().send().send().x", "in a row"),
    ],
)
def test_a_member_of_a_lost_value_is_unknown_once(project, code, api, cause):
    run = check(project, code)
    ((listed, reason),) = [(use["api"], use["reason"]) for use in run.json["unverified"]]
    assert (listed, run.findings, run.json["summary"]["unknown"]) == (api, [], 1)
    assert cause in reason


def test_each_call_counts_and_changes_no_finding(project):
    run = check(project, "c = kit.Client()[0]\nc.a().b().c  # compatcheck: ignore[bad-call]")
    assert [(use["line"], use["api"][14:]) for use in run.json["unverified"]] == [
        (3, ".a"),
        (3, ".a().b"),
        (3, ".a().b().c"),
    ]
    assert run.noted("unused-ignore") == ["app.py"]


def test_a_snapshot_needs_no_answer_for_them(project):
    check(project, "c = kit.Client()")
    assert project.run("snapshot").code == 0
    project.write({"app.py": "import kit\nkit.Client()[0].x"})
    assert list(project.check("--offline").unverified) == ["kit.Client()[].x"]


def test_a_long_series_of_assignments_is_read(project):
    run = check(project, "def f():\n c = kit.Client()[0]\n" + " c = c.next()\n" * 1000)
    assert run.json["summary"]["unknown"] == 1000
    assert max(map(len, run.unverified)) < 200
