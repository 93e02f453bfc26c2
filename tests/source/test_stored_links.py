"""After an edit only some files are linked again, and the result is that of a cold run."""

import re
import shutil

KIT = {"kit/__init__.py": "class Client:\n    def send(self): ...\nclass Pool:\n    def drain(self): ...\n"}
HOME = """\
import sys
import kit

def make():
    return kit.Client()

if sys.platform != "nowhere":
    shared = kit.Client()

class Service:
    def __init__(self):
        self.client = kit.Client()
        self.first = self.second
        self.second = self.first or kit.Pool()

    def run(self):
        return self.second.send()
"""
USER = """\
from home import *
from home import Service, make, shared

make().drain()
shared.drain()
Service().client.drain()
Service().first.send()
Service().spare.drain()
later().drain()
"""
NEW_CONTEXT = "def early():\n    try:\n        kit.Pool()\n    except Exception:\n        raise\n"
# Each with whether the links of `other.py` may be kept.
EDITS = [
    (HOME + "def unrelated():\n    return kit.Pool().send()\n", True),
    (HOME + "    def unrelated(self):\n        return self.client.drain()\n", True),
    (HOME.replace("def make", f"{NEW_CONTEXT}def make"), True),
    (HOME.replace("return kit.Client()", "return kit.Pool()"), False),
    (HOME.replace("self.client = kit.Client()", "self.client = kit.Pool()"), False),
    (HOME.replace('!= "nowhere"', '== "nowhere"'), True),
    (HOME + "    spare = kit.Client()\n    def fill(self):\n        self.spare = kit.Client()\n", False),
    (HOME + "def later():\n    return kit.Client()\n", False),
    (HOME + "class Special(Service):\n    client = None\n", False),
    (HOME.replace("import kit", "import other as kit"), False),
]
NEW_FILES = [
    ({"script.py": "from home import make\nclass Job: ...\nmake().drain()\n"}, True),
    ({"tools/script.py": "import kit\nkit.Client().drain()\n"}, True),
    ({"kit.py": "class Client:\n    def drain(self): ...\n"}, False),
    ({"extra.py": "import kit\nclient = kit.Client()\n"}, False),
    ({"script.py": "from home import Service\nclass Special(Service):\n    client = None\n"}, False),
]


def test_linking_after_an_edit_agrees_with_a_cold_run(project):
    project.publish("kit==1.0", KIT)
    other = "from home import make\nmake().send()\n"
    project.write({"hopeful.py": "from extra import client\nclient.drain()\n"})
    project.write({"requirements.txt": "kit==1.0\n", "user.py": USER, "other.py": other, "home.py": HOME})
    first = project.check()
    assert "user.py:4 missing-attribute" in first.places
    linked = project.cache.rename(project.scratch / "linked")
    edits = [({"home.py": text}, is_kept) for text, is_kept in EDITS]
    for number, (files, is_kept) in enumerate(edits + NEW_FILES):
        project.write({"home.py": HOME, **files})
        warm = project.check("-v", "--cache-dir", shutil.copytree(linked, project.scratch / f"warm{number}"))
        assert warm.json == project.check("--cache-dir", project.scratch / f"cold{number}").json, files
        assert bool(re.search(r"linked files: [1-9]\d* hit", warm.stderr)) == is_kept, files
        for name in files:
            (project.root / name).unlink()
