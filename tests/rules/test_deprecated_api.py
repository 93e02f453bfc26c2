KIT = """
import warnings

def post(text):
    warnings.warn("use send", FutureWarning)

def __getattr__(name):
    if name == "old":
        warnings.warn("use new", DeprecationWarning)
        return post
    raise AttributeError(name)
"""
APP = """\
import sys
import kit
from kit import old, post

post(1)
print(post, old)
kit.old
if sys.version_info < (3, 0):
    post(2)
"""


def test_each_use_that_warns_is_noted_once_with_the_advice(project):
    project.publish("kit==1.0", {"kit/__init__.py": KIT})
    run = project.write({"requirements.txt": "kit==1.0", "app.py": APP}).check()
    notes = [
        (one["line"], one["api"], one["help"][-1]) for one in run.json["findings"] if one["rule"] == "deprecated-api"
    ]
    assert run.code == 0
    assert notes == [
        (3, "kit.old", "kit says: use new"),
        (5, "kit.post", "kit says: use send"),
        (7, "kit.old", "kit says: use new"),
    ]


def test_a_warning_at_the_floor_alone_is_not_noted(project):
    project.publish("kit==1.0", {"kit/__init__.py": KIT})
    project.publish("kit==2.0", {"kit/__init__.py": "def post(text): ..."})
    run = project.write({"requirements.txt": "kit>=1.0", "app.py": "import kit\nkit.post(1)"}).check()
    assert run.json["findings"] == []
