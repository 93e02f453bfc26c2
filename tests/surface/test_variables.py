"""A default that the library replaces after its import proves nothing about what the variable holds."""

KIT = """\
from . import config
class Plain:
    def start(self): ...
current = constant = Plain()
def send(data): ...
def use(thing, sender):
    global current, send
    current, send = thing, sender
class App:
    backend = fixed = Plain()
    @classmethod
    def use(cls, backend):
        cls.backend = backend
"""
CONFIG = "class Needs: ...\nneeds = kept = Needs()\n"
PLUG_IN = "from kit import config\ndef set_up(cls, other):\n    config.needs = other.kept = cls()\n"
APP = """\
import kit
from kit.config import needs

kit.current.extra, kit.App.backend.extra, kit.App().backend.extra, kit.config.needs.extra, needs.extra
kit.send(1, loud=True)
kit.constant.extra  # missing-attribute
kit.App.fixed.extra  # missing-attribute
kit.config.kept.extra  # missing-attribute
"""


def test_only_a_variable_that_nothing_replaces_can_lack_a_member(project):
    project.publish("kit==1.0", {"kit/__init__.py": KIT, "kit/config.py": CONFIG, "kit/plug_in.py": PLUG_IN})
    run = project.write({"requirements.txt": "kit==1.0\n", "app.py": APP}).assert_as_marked()
    assert run.json["summary"]["unknown"] == 6


def test_a_snapshot_does_not_decide_a_new_use_of_a_replaced_variable(project):
    project.publish("kit==1.0", {"kit/__init__.py": KIT, "kit/config.py": CONFIG, "kit/plug_in.py": PLUG_IN})
    project.write({"requirements.txt": "kit==1.0\n", "app.py": "import kit\nkit.current.start()\nkit.send(1)\n"})
    assert project.run("snapshot").code == 0
    project.write({"app.py": "import kit\nkit.current.extra\nkit.send(1, loud=True)\n"}).assert_as_marked("--offline")
