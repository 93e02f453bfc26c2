"""Patches, mocks, unpacked options and import paths, which count only where they fail."""

MOCK = "from unittest import mock\n"
SILENT = {
    "patch_of_what_exists": "kit.Queue.push = print",
    "patch_that_the_project_reads": "kit.gone = {}\ndef f(library): library.gone",
    "replacement_takes_more": "original = kit.command\nkit.command = print\nkit.command(1, 2)",
    "copy_of_the_original": "kit.Queue.original = kit.Queue.push\nkit.Queue.push = print",
    "failure_is_expected": "def test(self): self.assertRaises(TypeError, lambda: kit.start(1, tries=2))",
    "read_only_once_patched": "def f(done):\n    if done: old = kit.gone\n    kit.gone = 1",
    "patch_behind_a_probe": "if hasattr(kit, 'Reply'): print()\nelse: kit.gone = 1",
    "new_attribute_of_an_instance": "c = kit.Client()\nc.gone = 1",
    "mock_that_creates": MOCK + "mock.patch('kit.gone', create=True)\nmock.patch('kit.open')",
    "monkeypatch_that_creates": "def test(monkeypatch): monkeypatch.setattr(kit, 'gone', 1, raising=False)",
    "mock_below_a_mock": MOCK + "def test():\n    with mock.patch('kit.fast'), mock.patch('kit.fast.gone'): ...",
    "mock_of_a_submodules_name": MOCK + "def test():\n    with mock.patch('kit.fast.Kernel'): ...",
    "another_patch_method": "def f(client): client.patch('kit.gone')",
    "option_is_removed": "def f():\n    o = {'tries': 1}\n    o.pop('tries')\n    kit.start(1, **o)",
    "options_are_handed_on": "def f(fix):\n    o = {'tries': 1}\n    fix(o)\n    kit.start(1, **o)",
    "option_for_another_version": (
        "def f():\n    o = {}\n    if kit.__version__ > '2': o['tries'] = 1\n    kit.start(1, **o)"
    ),
    "path_of_no_module": "BACKEND = 'kit.other.Gone'\nMODEL = 'kit.Gone'\nENGINE = 'unknown.db.Gone'",
    "path_is_compared": "KINDS = ['kit.fast.Gone']\ndef f(name): return name in KINDS or name == 'kit.fast.Gone'",
    "path_is_a_name": "getLogger('kit.fast.Gone')\nRENAMED = {'kit.fast.Gone': 'kit.fast.Kernel'}",
}
FOUND = {
    "patch": "kit.gone = 1  # dead-patch\nsetattr(kit.Client, 'gone', 1)  # dead-patch",
    "patch_that_saves_the_original": "original = kit.gone  # missing-attribute\nkit.gone = original",
    "patch_in_a_guard": "def f():\n    try:\n        kit.gone = 1  # dead-patch\n    except Exception:\n        raise",
    "mock": MOCK + "@mock.patch('kit.fast.gone')  # missing-attribute\ndef test(_): ...",
    "mock_object": MOCK + "def test():\n    with mock.patch.object(kit.Client, 'gone'): ...  # missing-attribute",
    "mock_through_the_project": {
        "own.py": "",
        "test_own.py": "def test(mocker): mocker.patch('own.kit.gone')  # missing-attribute",
    },
    "monkeypatch": "def test(monkeypatch): monkeypatch.setattr(kit, 'gone', 1)  # missing-attribute",
    "options": "def f():\n    o = dict(tries=1)\n    kit.start(1, **o)  # bad-call",
    "later_option": "def f(c: kit.Client, n):\n    o = {}\n    if n: o['tries'] = n\n    c.send(1, **o)  # bad-call",
    "setting": "CACHES = {'default': {'CLASS': 'kit.fast.Gone'}}  # missing-import",
    "loader": "import_string('kit.fast.Gone')  # missing-import",
}


def test_what_may_work_is_not_reported_or_counted(check):
    assert not [api for api in check(SILENT).unverified if "Gone" in api]


def test_what_is_sure_to_fail_is(check):
    check(FOUND)


def test_a_dead_patch_names_its_option(check):
    (finding,) = check({"app": "def f(args):\n    if args.use_fast:\n        kit.gone = 1  # dead-patch"}).findings
    assert (finding["gate"], finding["severity"]) == ("use_fast", "warning")
