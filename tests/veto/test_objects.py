"""Subclasses in other wheels, and code that reads a patched name."""

import pytest

from compatcheck.lookup.vetoes import with_vetoes
from compatcheck.veto.model import Relation
from tests.support.surfaces import Installed

KIT = "class Client:\n    def send(self): ...\nclass Pooled(Client): ...\n"


class Around(Installed):
    def searched(self, wheels, how, keys, search):
        return search(list(keys))

    def wheels_around(self, distribution):
        return [(wheel, Relation.EXTENDS) for wheel in self.wheels if wheel.release.name != distribution]


def verdict(query, more="", addon=""):
    wheels = Around({"kit==1.0": {"kit/__init__.py": KIT + more}, "addon==1.0": {"addon.py": addon}})
    return with_vetoes({query: wheels.ask(query)}, wheels, wheels.surface.ask)[query].verdict


@pytest.mark.parametrize(
    "addon",
    [
        "import kit\nclass Ours(kit.Pooled):\n    def drain(self): ...",
        "from kit import Client as Base\nclass Client(Base):\n    drain = None",
        "from kit import Client\nclass Mixin:\n    def __init__(self): self.drain = 1\nclass Ours(Mixin, Client): ...",
        "from kit import Client\nclass Ours(\n    Client,  # note: base\n):\n    def __getattr__(self, name): ...",
    ],
)
def test_a_subclass_in_another_wheel_may_have_the_member_of_an_annotated_value(addon):
    assert verdict("kit:Client <instance> .drain", addon=addon) == "unknown"
    assert verdict("kit:Client () .drain", addon=addon) == "absent"


def test_an_unrelated_class_supplies_nothing_and_an_override_may_accept_a_call():
    addon = "import kit\nclass Tank:\n    def drain(self): ...\nclass Ours(kit.Client):\n    def send(self, now): ..."
    assert verdict("kit:Client <instance> .drain", addon=addon) == "absent"
    assert verdict("kit:Client <instance> .send (0,now)", addon=addon) == "unknown"


@pytest.mark.parametrize(
    ("query", "more", "addon", "expected"),
    [
        ("kit <assign:hook>", "def run(): hook()", "", "unknown"),
        ("kit <assign:hook>", "def run(name): globals()[name]()", "", "unknown"),
        ("kit <assign:hook>", "", "import kit\ngetattr(kit, 'hook', None)", "unknown"),
        ("kit <assign:hook>", "", "def run():\n    from kit import hook", "unknown"),
        ("kit:Client <assign:hook>", "def run(client): client.hook()", "", "unknown"),
        ("kit:Pooled <assign:on_x>", "def run(name): getattr(Client, f'on_{name}')", "", "unknown"),
        ("kit <assign:hook>", "# hook", "def hook(): ...\nhook()", "absent"),
        ("kit:Client <assign:hook>", "class Twin:\n    def hook(self): self.hook()", "", "absent"),
    ],
)
def test_a_patch_is_dead_only_if_nothing_reads_it(query, more, addon, expected):
    assert verdict(query, more, addon) == expected
