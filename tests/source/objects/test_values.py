"""Objects that are followed through the project's code. Each entry is named for what it shows."""

MISSING = "  # missing-attribute"

SILENT = {
    "subclass_in_the_wheel": "def f(c: kit.Client): c.drain()",
    "subclass_in_the_project": "class A(kit.Client):\n    def gone(self): ...\ndef f(c: kit.Client): c.gone()",
    "mixin_of_a_subclass": "class M: gone = 1\nclass A(M, kit.Client): ...\ndef f(c: kit.Client): c.gone",
    "not_of_its_annotated_class": "def f(c: kit.Client):\n    if not isinstance(c, kit.Client): c.gone",
    "annotated_with_what_it_holds": "def f(queues: kit.Queue): queues.append(1)",
    "proxy": "class P:\n    def __getattr__(self, n): ...\n    def gone(self): ...\ndef f(c: kit.Client): c.gone()",
    "marker": "def f(when: kit.Moment): when.year",
    "name_that_hides_a_submodule": {
        "app/__init__.py": "from .conf import conf",
        "app/conf.py": "class Conf: kit = print\nconf = make(Conf)",
        "hidden.py": "from app import conf\nconf.kit.gone",
    },
    "submodule_beside_a_name_that_is_not_exported": {
        "forms/__init__.py": "from .fields import *\nfrom .parts import *",
        "forms/fields.py": "from . import parts\nparts.Picker()",
        "forms/parts.py": "import kit as parts\n__all__ = ['Picker']\nclass Picker: ...",
    },
    "submodule_beside_a_name_that_is_exported_later": {
        "views/__init__.py": "from .fields import *\nfrom .parts import *",
        "views/fields.py": "from . import parts\nparts.Picker()",
        "views/parts.py": "import kit as parts\nclass Picker: ...",
    },
    "submodule_that_replaces_a_name": {
        "tools/__init__.py": "import kit as parts",
        "tools/parts.py": "class Picker: ...",
        "picks.py": "import tools.parts\ntools.parts.Picker()",
    },
    "name_that_a_star_leaves_out": {
        "models/__init__.py": "from .own import Client, _Client\nfrom .listed import *\nfrom .unlisted import *",
        "models/own.py": "class Client: gone = 1\n_Client = Client",
        "models/listed.py": "from kit import Client\n__all__ = ['other']\nother = 1",
        "models/unlisted.py": "from kit import Client as _Client",
        "left_out.py": "from models import Client, _Client\nClient.gone\n_Client.gone",
    },
    "import_that_a_later_one_replaces": {
        "queues.py": "from kit import Queue\nfrom queue import Queue",
        "queued.py": "from queues import Queue\nQueue().gone",
    },
    "object_of_a_look_alike_class": "class Fake:\n    def gone(self): ...\ndef f(c: kit.Client): c.gone()",
    "namespace_of_a_parser": "queue = kit.Queue()\nparser.parse_args(namespace=queue)\nqueue.gone",
    "super_of_a_namesake": "class Pooled(kit.Pooled):\n    def f(self): super(kit.Pooled, self).__init__(1, 2)",
    "always_skipped": "import unittest\n@unittest.skipIf(True, 'old')\ndef test(): kit.gone",
    "decorator_class": "run = kit.quietly(print)\nrun(end='')",
    "field_with_a_converter": (
        "class Id(kit.Queue):\n    def __get_validators__(cls): ...\nclass Row(kit.Client):\n    id: Id\nRow().id.gone"
    ),
    "stored_through_the_frame": "class A(kit.Queue):\n    def __init__(self, gone): store_attr()\nA(1).gone",
    "method_added_to_an_own_class": (
        "class A(kit.Queue): ...\n@patch\ndef gone(self: A): self._orig_gone()\nA().gone()"
    ),
    "annotation_that_a_metaclass_makes": "def f(x: kit.Float[kit.Queue, 'n']): x.push(1)\nkit.zeros().push(1)",
    "assigned_elsewhere": "def tag(x): x.gone = 1\ndef f(c: kit.Client): c.gone",
    "set_by_a_computed_name": "def t(c: kit.Client, n): setattr(c, n, 1)\nK = 'gone'\ndef f(c: kit.Client): c.gone",
    "narrowed_by_a_flag": "def f(c: kit.Client, K):\n    special = isinstance(c, K)\n    if special: c.gone()",
    "assigned_to_a_librarys_instance": "def tag(x): x.gone = 1\ndef f(): kit.default.gone",
    "class_without_instances": "def f(made: kit.Auto): made.gone",
    "interface": "def f(c: kit.Interface): c.send(1)",
    "setter": "class A:\n    @property\n    def c(self) -> kit.Client: ...\n    @c.setter\n    def c(self, v): ...",
    "set_by_a_borrowed_method": "def init(self): self.gone = 1\ndef f(c: kit.Client): c.gone",
    "tuple_against_its_annotation": "def make(c: kit.Client) -> kit.Client: return c, 1\nmake(1).count(1)",
    "tested_result_of_another_module": {
        "maker.py": "def make(): return kit.Client()",
        "tester.py": "from maker import make\nc = make()\nif is_old(c): c.gone",
    },
    "probed": "def f(c: kit.Client):\n    if hasattr(c, 'gone'): c.gone()",
    "other_branch_of_a_probe": "def f(c: kit.Client):\n    if hasattr(c, 'send'): c.send(1)\n    else: c.gone()",
    "probe_kept_in_a_flag": (
        "class A:\n    def __init__(self, c: kit.Client):\n        self.c, self.new = c, hasattr(c, 'send')\n"
        "    def f(self):\n        if not self.new: self.c.gone()"
    ),
    "narrowed_to_an_unknown_class": "def f(c: kit.Client, K):\n    if isinstance(c, K): c.gone()",
    "narrowed_by_a_helper": "def f(c: kit.Client):\n    if is_special(c): c.gone()",
    "narrowed_by_a_match": "def f(c: kit.Client):\n    match c:\n        case Special(): c.gone()",
    "one_of_a_union_has_it": "def f(c: kit.Client | kit.Queue): c.push(1)",
    "union_with_a_builtin": "def f(c: kit.Client | str): c.upper()",
    "parameter_rebound": "def f(c: kit.Client):\n    c = str(c)\n    c.upper()",
    "variadic_parameters": "def f(*cs: kit.Client, **ks: kit.Client): cs.count(1), ks.items()",
    "class_as_a_value": "def f(c: type[kit.Client]): c.mro(), c(port=1)",
    "container_itself": "def f(cs: list[kit.Client]): cs.append(1), cs[1:].append(1)",
    "keys_of_a_mapping": "def f(cs: dict[str, kit.Client]):\n    for key in cs: key.upper()",
    "default_of_get": "def f(cs: dict[str, kit.Client]): cs.get('a', '').upper()",
    "starred_target": "def f(cs: list[kit.Client]):\n    first, *rest = cs\n    rest.append(1)",
    "mock_in_its_place": "def f(c: kit.Client): c.send.assert_called_once(), c.return_value",
    "class_for_type_checkers": "if TYPE_CHECKING:\n    from kit import Hint\ndef f(c: 'Hint'): c.gone",
    "attribute_with_two_kinds": (
        "class A:\n    def a(self): self.x = kit.Client()\n    def b(self): self.x = open('f')\n"
        "    def c(self): self.x.write('')"
    ),
    "attribute_set_by_a_subclass": (
        "class A:\n    def a(self): self.x = kit.Client()\n    def c(self): self.x.push(1)\n"
        "class B(A):\n    def a(self): self.x = kit.Queue()"
    ),
    "attribute_set_from_outside": (
        "class A:\n    def a(self): self.link = kit.Client()\n    def c(self): self.link.gone\ndef f(a, b): a.link = b"
    ),
    "attribute_set_on_its_own_class": (
        "class A:\n    def a(self): self.wire = kit.Client()\n    def c(self): self.wire.gone\n"
        "class B(A): ...\ndef f(b: B, x): b.wire = x"
    ),
    "attribute_set_through_a_protocol": (
        "from typing import Protocol\nclass A:\n    def a(self): self.line = kit.Client()\n"
        "    def c(self): self.line.gone\nclass P(Protocol): ...\ndef f(p: P, x): p.line = x"
    ),
    "namesake_of_typings_protocol": (
        "from far import Protocol\nclass A(Protocol, kit.Queue):\n    def f(self): self.gone"
    ),
    "real_class_in_place_of_an_import": (
        "class Own: gone = 1\ntry: from kit import Queue as Q\nexcept ImportError: Q = Own\ndef f(q: Q): q.gone"
    ),
    "private_override_that_nothing_calls": "class A(kit.Queue):\n    def _gone(self): super()._gone()",
    "annotated_field_of_a_model": "class A(Model):\n    q: kit.Queue = kit.Queue()\n    def f(self): self.q.gone",
    "older_api_in_a_catch_all": "try: kit.start('a')\nexcept Exception: kit.gone()",
    "descriptor": "class A:\n    name = kit.Field()\n    def f(self): self.name.upper()",
    "field_of_a_model": "class A(Model):\n    name = kit.Queue()\n    def f(self): self.name.upper()",
    "function_with_two_results": "def make(a):\n    if a: return kit.Client()\n    return a\nmake(1).gone",
    "decorated_function": "@wrap\ndef make(): return kit.Client()\nmake().gone",
    "coroutine_not_awaited": "async def make(): return kit.Client()\nmake().close()",
    "generator": "def make():\n    yield 1\n    return kit.Client()\nmake().close()",
    "static_method": "class A(kit.Client):\n    @staticmethod\n    def f(self): self.gone",
    "exception_group": "try: print()\nexcept* kit.Client as group: group.exceptions",
    "older_api_in_a_handler": "def f(c: kit.Client):\n    try: c.send(1)\n    except AttributeError: c.gone(1)",
    "newer_api_with_a_fallback": "def f(c: kit.Client):\n    try: c.gone(1)\n    except AttributeError: c.send(1)",
    "bound_for_another_version": (
        "class A:\n    def a(self):\n        self.x = None\n        if kit.__version__ > '2': self.x = kit.Client()\n"
        "    def b(self):\n        if self.x: self.x.gone()"
    ),
    "mock_with_a_fixtures_name": "@fixture\ndef c(): return kit.Client()\n@patch('a.b')\ndef test(c): c.gone",
    "parametrized_fixture_name": (
        "import pytest\n@pytest.fixture\ndef c(): return kit.Client()\n"
        "@pytest.mark.parametrize('c', [1])\ndef test(c): c.gone"
    ),
}
FOUND = {
    "submodule_that_its_package_imports": {
        "shop/__init__.py": "from . import conf",
        "shop/conf.py": "client = kit.Client()",
        "shown.py": f"from shop import conf\nconf.client.gone{MISSING}",
    },
    "name_that_hides_its_submodule": {
        "store/__init__.py": "from .client import client",
        "store/client.py": "client = kit.Client()",
        "stored.py": f"from store import client\nclient.gone{MISSING}",
    },
    "name_that_a_star_exports": {
        "listing/__init__.py": "from .listed import *\nfrom .extended import *",
        "listing/listed.py": "from kit import Client\n__all__ = ['Client']",
        "listing/extended.py": "from kit import Pooled\n__all__ = []\n__all__.append('Pooled')",
        "listed.py": f"from listing import Client, Pooled\nClient.gone{MISSING}\nPooled.gone{MISSING}",
    },
    "parameter": "def f(c: kit.Client): c.gone" + MISSING,
    "optional_string": "from typing import Optional\ndef f(c: 'Optional[kit.Client]'): c.gone" + MISSING,
    "type_checking": "if TYPE_CHECKING:\n    from kit import Client\ndef f(c: 'Client'): c.gone" + MISSING,
    "alias": "Maybe = kit.Client | None\ndef f(c: Maybe): c.gone" + MISSING,
    "whole_union": "def f(c: kit.Client | kit.Queue): c.gone" + MISSING,
    "variable": "def f(make):\n    c: kit.Client = make()\n    c.gone" + MISSING,
    "cast": "from typing import cast\ndef f(c): cast(kit.Client, c).gone" + MISSING,
    "narrowed": "def f(c):\n    if isinstance(c, kit.Client): c.gone" + MISSING,
    "failed_a_class_test": "def f(c: kit.Client, K):\n    if isinstance(c, K): return\n    c.gone" + MISSING,
    "tuple_of_classes": "KINDS = kit.Client, kit.Queue\ndef f(c):\n    if isinstance(c, KINDS): c.gone" + MISSING,
    "placeholder": "try: from kit import Queue as Q\nexcept ImportError: Q = object\ndef f(q: Q): q.gone" + MISSING,
    "attribute_set_on_another_class": (
        "class B: ...\ndef f(b: B, x): b.pipe = x\n"
        "class A:\n    def a(self): self.pipe = kit.Client()\n    def c(self): self.pipe.gone" + MISSING
    ),
    "private_override_that_is_called": (
        "class A(kit.Queue):\n    def run(self): self._gone()\n    def _gone(self): super()._gone()" + MISSING
    ),
    "declared_interface": "@implementer(I)\nclass A(kit.Queue):\n    def f(self): self.gone" + MISSING,
    "behind_a_setting": "from far import settings\nif getattr(settings, 'STRICT', True): kit.gone" + MISSING,
    "field": "@define\nclass A:\n    q: kit.Queue = field()\n    def f(self): self.q.gone" + MISSING,
    "catch_all_that_raises": f"try: kit.start('a')\nexcept Exception:\n    kit.gone(){MISSING}\n    raise",
    "class_variable": "class A:\n    q = kit.Queue()\n    def f(self): self.q.gone" + MISSING,
    "unrelated_subclass": "class A(kit.Queue): gone = 1\ndef f(c: kit.Client): c.gone" + MISSING,
    "keyword": "def f(c: kit.Client): c.send(1, tries=2)  # bad-call",
    "self": "class A:\n    def a(self): self.c = kit.Client()\n    def b(self): self.c.gone" + MISSING,
    "declared_attribute": "class A:\n    c: kit.Client\ndef f(a: A): a.c.gone" + MISSING,
    "property": "class A:\n    @property\n    def c(self): return kit.Client()\nA().c.gone" + MISSING,
    "with_target": "with kit.Client() as c: c.gone" + MISSING,
    "awaited": "async def f(): (await kit.Client().fetch()).gone" + MISSING,
    "loop": "for reply in kit.Client().history(): reply.gone" + MISSING,
    "own_container": "def f(cs: dict[str, list[kit.Client]]): [c[0].gone for _, c in cs.items()]" + MISSING,
    "enumerated": "def f(cs: list[kit.Client]):\n    for n, c in enumerate(cs): c.gone" + MISSING,
    "result": "def make(): return 1, kit.Client()\nn, c = make()\nc.gone" + MISSING,
    "own_manager": "@contextmanager\ndef opened(): yield kit.Client()\nwith opened() as c: c.gone" + MISSING,
    "decorator": "@kit.command\ndef main(): ...\nmain.gone" + MISSING,
    "other_module": {
        "app/__init__.py": "from .shared import *",
        "app/shared.py": "client = kit.Client()\nlibrary = kit",
        "app/user.py": f"from . import client, shared\nclient.gone{MISSING}\nshared.library.gone{MISSING}",
        "script.py": "from app import client\nclient.send(1, tries=2)  # bad-call",
    },
    "annotated_result_of_another_module": {
        "maker.py": "def make(kind): return kind()",
        "taker.py": "from maker import make\nc: kit.Client = make(1)\nc.gone" + MISSING,
    },
    "fixture": {
        "tests/conftest.py": "import pytest\n@pytest.fixture\ndef client(): yield kit.Client()",
        "tests/test_it.py": "def test_it(client): client.gone" + MISSING,
    },
    "swallowed_call": "def f(c: kit.Client):\n    with suppress(Exception):\n        c.send(1, tries=1)  # dead-guard",
    "swallowed": "def f(c: kit.Client):\n    try:\n        c.gone()  # dead-guard\n    except Exception:\n        pass",
}


def test_what_may_work_is_not_reported(check):
    check(SILENT)


def test_what_is_sure_to_fail_is(check):
    check(FOUND)


def test_a_value_whose_type_is_lost_is_listed(check):
    run = check(
        {
            "operator": "c = kit.Client()\nc += 1\nc.a",
            "choice": "def f(c):\n    c = c or kit.Client()\n    c.b().c",
            "not_a_library": "def f(c):\n    with open('f') as file: file.d, c.e",
        }
    )
    assert sorted(run.unverified) == ["kit.Client().a", "kit.Client().b", "kit.Client().b().c"]
    assert "an operator" in run.unverified["kit.Client().a"]


def test_a_long_series_of_assignments_is_read(check):
    run = check({"app": "def f():\n c = kit.Client() + 1\n" + " c = c.next()\n" * 1000})
    assert run.json["summary"]["unknown"] == 1000
    assert max(map(len, run.unverified)) < 200


def test_a_member_that_the_floor_lacks_is_a_range_gap(project):
    project.publish("kit==1.0", {"kit/__init__.py": "class Client:\n    def post(self): ...\n"})
    project.publish("kit==2.0", {"kit/__init__.py": "class Client:\n    def send(self): ...\n"})
    app = "import kit\ndef f(c: kit.Client): c.send()  # range-gap\n"
    project.write({"requirements.txt": "kit>=1.0\n", "app.py": app}).assert_as_marked()


def test_a_subclass_that_sets_computed_names_may_have_any(check):
    check({"app": "class A(kit.Queue):\n    def put(self, key): setattr(self, key, 1)\ndef f(q: kit.Queue): q.gone"})
