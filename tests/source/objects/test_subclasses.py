"""Classes of the project that derive from a library's."""

SILENT = {
    "diamond": (
        "class A(kit.Client): ...\nclass B(A, kit.Secure):\n    def step(self, item): ...\nB(key=1)\n"
        "class C(A, kit.Secure):\n    def __init__(self): super().__init__(key=1)"
    ),
    "call_for_an_optional_argument": "class A(kit.Table):\n    def update(self, rows, labels): ...\nA()",
    "stored_below": "class A(kit.Client):\n    def f(self): self.gone\nclass B(A):\n    def g(self): self.gone = 1",
    "from_a_later_mixin": "class A(kit.Client):\n    def f(self): self.gone\nclass M: gone = 1\nclass B(M, A): ...",
    "from_another_library_base": "class A(kit.Client, kit.Queue):\n    def f(self): self.push(1)",
    "from_a_builtin_base": "class A(kit.Queue, dict):\n    def f(self): self.items()",
    "from_an_unknown_base": "class A(kit.Client, make_base()):\n    def f(self): self.gone",
    "only_declared": "class A(kit.Client):\n    gone: int\n    def f(self): self.gone",
    "computed_names": "class A(kit.Client):\n    def f(self, k):\n        setattr(self, k, 1)\n        self.gone",
    "given_to_a_loader": "class A(kit.Client):\n    def f(self):\n        load_ui('a.ui', self)\n        self.gone",
    "added_by_a_descriptor": "class A(kit.Client):\n    gone = kit.Queue()\n    def f(self): self.gone_id",
    "set_by_a_helper": "def put(to, key): setattr(to, key, 1)\ndef f(c: kit.Client): put(c, 'gone'), c.gone",
    "decorated_class": "@register\nclass A(kit.Client):\n    def f(self): self.gone\nA(port=1)",
    "left_to_users_subclasses": "class BaseJob(kit.Client):\n    def f(self): self.gone",
    "own_constructor": "class A(kit.Client):\n    def __init__(self, port): ...\nA(port=1)",
    "generated_constructor": "@dataclass\nclass A(kit.Client):\n    port: int\nA(port=1)",
    "constructor_of_a_subclass": "class A(kit.Client):\n    @classmethod\n    def f(cls): cls(port=1)",
    "super_reaches_a_mixin": (
        "class A(kit.Client):\n    def f(self): super().gone()\nclass M:\n    def gone(self): ...\nclass B(A, M): ..."
    ),
    "override_takes_the_call": "class A(kit.Client):\n    def step(self, thing, **more): ...",
    "override_is_never_called": "class A(kit.Client):\n    def send(self): ...",
    "caller_is_replaced_too": "class A(kit.Client):\n    def run(self): ...\n    def step(self): ...",
    "abstract_but_not_instantiated": "class A(kit.Meter): ...\nclass B(A):\n    def count(self): ...\nB()",
    "instantiation_is_expected_to_fail": "class A(kit.Meter): ...\ndef test():\n    with raises(TypeError): A()",
}
FOUND = {
    "member": "class A(kit.Client):\n    def f(self): self.gone  # missing-attribute",
    "through_an_instance": "class A(kit.Client): ...\nA().send(1).gone  # missing-attribute",
    "every_base_lacks_it": "class A(kit.Client, kit.Queue):\n    def f(self): self.gone  # missing-attribute",
    "super_member": "class A(kit.Client):\n    def f(self): super().gone()  # missing-attribute",
    "super_init": "class A(kit.Client):\n    def __init__(self): super().__init__(port=1)  # bad-call",
    "constructor": {
        "bases.py": "class A(kit.Client): ...",
        "user.py": "from bases import A\nclass B(A): ...\nB(port=1)  # bad-call",
    },
    "override": "class A(kit.Client):\n    def step(self, item): ...  # bad-override",
    "override_in_a_mixin": (
        "class StepMixin:\n    def step(self, item): ...  # bad-override\nclass A(StepMixin, kit.Client): ..."
    ),
    "abstract": "class A(kit.Meter): ...  # bad-override\ndef f(): return A()",
}


def test_what_may_work_is_not_reported(check):
    check(SILENT)


def test_what_is_sure_to_fail_is(check):
    said = check(FOUND).said
    assert "add the parameter `hint`" in said
    assert "define `count`" in said
