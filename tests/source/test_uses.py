"""What counts as a use. Each entry is a file of one project, named for what it shows."""

HIDDEN = {
    "parameter": "def f(kit, *, start=None): return kit.launch",
    "local_bound_later": "def f():\n    print(kit.launch)\n    kit = 1",
    "rebound": "kit = object()\nkit.launch",
    "rebound_in_a_branch": "if input(): kit = 1\nkit.launch",
    "rebound_later_in_a_loop": "for _ in 'ab':\n    kit.launch\n    kit = 1",
    "rebound_by_global": "def f():\n    global kit\n    kit = 1\ndef g(): kit.launch",
    "nonlocal_name": "def f():\n    c = kit.Client()\n    def g():\n        nonlocal c\n        c = 1\n    c.launch",
    "comprehension": "[kit.launch for kit in range(3)]",
    "lambda_parameter": "lambda kit: kit.launch",
    "class_attribute": "class A:\n    kit = 1\n    x = kit.launch",
    "with_target": "with open('f') as kit: kit.launch",
    "caught_error": "try: pass\nexcept OSError as kit: kit.launch",
    "match_capture": "match 1:\n    case [kit]: kit.launch",
    "walrus": "[(kit := n) for n in 'ab']\nkit.launch",
    "two_imports": "try: from kit import Client as C\nexcept ImportError: from json import JSONDecoder as C\nC.decode",
    "later_star_import": "from kit import start\nfrom os.path import *\nstart(colour=1)",
    "type_checking": "import typing\nif typing.TYPE_CHECKING:\n    from kit import launch",
    "type_checking_renamed": "from typing import TYPE_CHECKING as T\nif not T: pass\nelse: kit.launch",
    "local_annotation": "def f():\n    x: kit.Gone = 1",
    "quoted_annotation": "def f(x: 'kit.Gone'): pass",
    "after_return": "def f():\n    return\n    kit.launch",
    "expected_to_fail": "def test(self):\n    with self.assertRaises(AttributeError):\n        kit.launch",
    "narrowed_instance": "def f(Mine):\n    c = kit.connect()\n    if isinstance(c, Mine): c.launch",
    "probed_instance": "c = kit.connect()\nif hasattr(c, 'send'): c.send(1)\nelse: c.write(1)",
    "filled_instance": "def f(name):\n    c = kit.Client()\n    setattr(c, name, 1)\n    c.launch",
    "instance_given_an_attribute": "def add(client): client.extra = 1",
    "instance_read_elsewhere": "kit.Client().extra",
    "unpacked_arguments": "def f(a, k): kit.start(*a, **k)",
}
SEEN = {
    "plain": "kit.launch  # missing-attribute",
    "alias": "import kit as k\nk.launch  # missing-attribute",
    "assigned_alias": "k, n = kit, 1\nk.launch  # missing-attribute",
    "submodule": "import kit.fast\nkit.fast.attend(1)\nkit.fast.fused  # missing-attribute",
    "before_rebinding": "kit.launch  # missing-attribute\nkit = 1",
    "method_skips_class_scope": "class A:\n    kit = 1\n    def f(self): kit.launch  # missing-attribute",
    "default_value": "def f(kit=kit.launch): pass  # missing-attribute",
    "first_iterable": "[kit for kit in kit.launch]  # missing-attribute",
    "annotation": "def f(x: kit.Gone): pass  # missing-attribute",
    "f_string": "f'{kit.launch!r:>3}'  # missing-attribute",
    "store_owner": "kit.gone.value = 1  # missing-attribute",
    "getattr": "getattr(kit, 'launch')  # missing-attribute",
    "import_module": "from importlib import import_module\nimport_module('kit.gone')  # missing-import",
    "dunder_import": "__import__('kit').launch  # missing-attribute",
    "except_clause": "try: print()\nexcept kit.Gone: pass  # missing-attribute",
    "instance": "def f():\n    c = kit.Client()\n    c.send(1)\n    c.close()  # missing-attribute",
    "module_level_instance": "c = kit.connect()\ndef f(): c.close()  # missing-attribute",
    "by_global": "c = None\ndef f():\n    global c\n    c = kit.Client()\ndef g(): c.close()  # missing-attribute",
    "chained_calls": "kit.Client(\n    port=1,  # bad-call\n)\nkit.connect().send(1, 2)  # bad-call",
    "reported_once": "c = kit.Gone()  # missing-attribute\nc.close()",
}


def files(cases):
    return {f"{name}.py": f"import kit\n{code}\n" for name, code in cases.items()}


def test_what_is_no_use_of_the_library(pinned):
    lazy = "from __future__ import annotations\nimport kit\ndef f(x: kit.Gone) -> kit.Gone: pass\n"
    pinned.write({**files(HIDDEN), "postponed_annotation.py": lazy}).assert_as_marked()


def test_what_is_one(pinned):
    pinned.write(files(SEEN)).assert_as_marked()


def test_annotations_are_lazy_from_python_3_14(pinned):
    pinned.write({"app.py": "import kit\ndef f(x: kit.Gone): pass\n"}).assert_as_marked("--python-version", "3.14")


def test_patches_count_however_they_are_spelled(pinned):
    patching = """
        import sys
        import kit as k
        from .compat import library

        k.one = 1
        setattr(k, "two", 2)
        vars(k)["three"] = 3
        library.four = 4
        sys.modules["kit.old"] = k
    """
    reading = "import kit, kit.old\nkit.one, kit.two, kit.three, kit.four\nkit.five  # missing-attribute\n"
    package = {"app/__init__.py": "", "app/compat.py": "import kit as library\n", "app/patching.py": patching}
    pinned.write({**package, "app/reading.py": reading}).assert_as_marked()


def test_columns_count_code_points(pinned):
    run = pinned.write({"app.py": "import kit\nprint('é模😀', kit.launch)\nkit.start('é', über=1)\n"}).check()
    assert [(finding["line"], finding["column"]) for finding in run.findings] == [(2, 18), (3, 16)]
