import pytest

APP = "class App:\n    def run(self): ...\n"
KIT = {"kit/__init__.py": APP, "kit/post.py": "def send(): ...\n"}
USES = "import kit\nfrom kit import post\nprint(post.sent){}\nprint(kit.App().keeper){}\n"
MISSING = "  # missing-attribute"
HOOK = "def __getattr__(name):\n    raise AttributeError(name)\n"


def check(project, later, *, sent, keeper):
    """`later` is a module that nothing imports. The flags say which of the two names it may supply."""
    project.publish("kit==1.0", {**KIT, "kit/later.py": later})
    app = USES.format("" if sent else MISSING, "" if keeper else MISSING)
    return project.write({"requirements.txt": "kit==1.0\n", "app.py": app}).assert_as_marked()


@pytest.mark.parametrize(
    "later",
    [
        pytest.param("# post.sent = 1\n'''\napp.keeper = 1\n'''\n", id="a comment and a docstring"),
        pytest.param("class Other:\n    def f(self):\n        self.sent = self.keeper = 1\n", id="an unrelated class"),
        pytest.param(
            "from kit import App\ndef keeper(app: App): ...\n@cache\ndef sent(app: App): ...\n", id="functions"
        ),
        pytest.param("import os\nos.sent = os.keeper = 1\n", id="another module"),
        pytest.param("def f(post, app):\n    g(post.sent, app.keeper, x=1)\n", id="reads"),
        pytest.param("from kit import App\nfor n in g():\n    setattr(App, f'on_{n}', 1)\n", id="another prefix"),
    ],
)
def test_what_is_no_trace(project, later):
    check(project, later, sent=False, keeper=False)


@pytest.mark.parametrize(
    "later",
    [
        "from . import post as p\ndef f():\n    p.sent = []\n",
        "import kit.post\n\ndef f(): setattr(kit.post, 'sent', [])\n",
        "import sys\nm = sys.modules['kit.post']\nm.__dict__.update(sent=1)\n",
        "from kit import post\nfor name in ('sent', 'kept'):\n    setattr(post, name, [])\n",
    ],
)
def test_a_store_on_the_module(project, later):
    run = check(project, later, sent=True, keeper=False)
    assert "kit/later.py:3" in run.unverified["kit.post.sent"]


@pytest.mark.parametrize(
    "later",
    [
        "class Extension:\n    def f(self):\n        self.host.keeper = 1\n",
        "def f(app):\n    other, app.keeper = 1, 2\n",
        "from kit import App\ndef f(name):\n    setattr(App, name, 1)\n",
        "def f(app):\n    app.keeper = (yield) ? 1\n",
        "from kit import App\n@patch\ndef keeper(self: App | None): ...\n",
        "from kit import *\r@add_to(App, '''\rdef x''')\r# why\rasync def \\\r keeper(self): ...\r",
    ],
)
def test_a_store_on_what_may_be_the_instance(project, later):
    check(project, later, sent=False, keeper=True)


@pytest.mark.parametrize(
    ("details", "files", "mark"),
    [
        pytest.param({}, {}, MISSING, id="no relation"),
        pytest.param({"requires": ["kit"]}, {}, "", id="a dependent"),
        pytest.param({}, {"addon-1.0.dist-info/entry_points.txt": "[kit11]\na = addon\n"}, "", id="a plug-in"),
    ],
)
def test_another_wheel_sets_a_modules_name(project, details, files, mark):
    project.publish("kit==1.0", KIT)
    project.publish("addon==1.0", {"addon.py": "import kit\ndef load():\n    kit.later = 1\n", **files}, **details)
    project.write({"requirements.txt": "kit==1.0\naddon==1.0\n", "app.py": f"import kit\nkit.later{mark}\n"})
    project.assert_as_marked()


@pytest.mark.parametrize(("receiver", "mark"), [("job", MISSING), ("app", "")])
def test_an_unrelated_wheel_counts_only_where_it_names_the_class(project, receiver, mark):
    project.publish("kit==1.0", KIT)
    project.publish("addon==1.0", {"addon.py": f"def load({receiver}):\n    {receiver}.keeper = 1\n"})
    project.write({"requirements.txt": "kit==1.0\naddon==1.0\n", "app.py": f"import kit\nkit.App().keeper{mark}\n"})
    project.assert_as_marked()


@pytest.mark.parametrize(("hook", "mark"), [("", "  # missing-import"), (HOOK, "")])
def test_a_promise_counts_only_where_the_module_serves_names(project, hook, mark):
    source = (
        "import typing\nif typing.TYPE_CHECKING:\n    from .x import hinted\n"
        "__all__ = ['listed']\nTABLE = {'x': ['tabled']}\n"
    )
    project.publish("kit==1.0", {"kit/__init__.py": source + hook, "kit/__init__.pyi": "stubbed: int\n"})
    app = "".join(f"from kit import {name}{mark}\n" for name in ("hinted", "listed", "tabled", "stubbed"))
    project.write({"requirements.txt": "kit==1.0\n", "app.py": app + "from kit import other  # missing-import\n"})
    project.assert_as_marked()


def test_no_veto_where_the_library_raises_for_that_very_name(project):
    source = (
        "def __getattr__(name):\n    if name == 'old':\n        raise AttributeError('old is gone, so use new')\n"
        "    raise AttributeError(f'we are sorry, but {name} is not here')\n"
    )
    later = "import kit\ndef f():\n    kit.old = kit.late = 1\n"
    project.publish("kit==1.0", {"kit/__init__.py": source, "kit/later.py": later})
    project.write({"requirements.txt": "kit==1.0\n", "app.py": f"import kit\nkit.old{MISSING}\nkit.late\n"})
    project.assert_as_marked()


def test_a_floor_and_a_broken_dependency_are_vetoed_too(project):
    later = "import kit\ndef f():\n    kit.late = kit.needed = 1\n"
    project.publish("kit==1.0", {"kit/__init__.py": "", "kit/later.py": later})
    project.publish("kit==2.0", {"kit/__init__.py": "late = new = 1\n", "kit/later.py": later})
    project.publish("addon==1.0", {"addon.py": "from kit import needed\n"}, requires=["kit"])
    app = "import addon\nfrom kit import late\nfrom kit import new  # range-gap\n"
    project.write({"requirements.txt": "kit>=1.0\naddon==1.0\n", "app.py": app}).assert_as_marked()


def test_a_plug_in_of_the_version_that_runs_counts_for_its_floor(project):
    project.publish("kit==1.0", KIT)
    project.publish("kit==2.0", KIT)
    project.publish("addon==1.0", {"addon.py": "import kit\ndef load():\n    kit.later = 1\n"}, requires=["kit"])
    project.write({"requirements.txt": "kit>=1.0\naddon==1.0\n", "app.py": "import kit\nkit.later\n"})
    project.assert_as_marked()


@pytest.mark.parametrize(
    ("setter", "mark"),
    [
        ("from kit import kinds\n    setattr(kinds, kind.__name__, kind)", ""),
        ("import kit.kinds\n    setattr(kit.kinds, kind.__name__, kind)", ""),
        ("setattr(kind, kind.__name__, 1)", MISSING),
    ],
)
def test_a_stub_of_a_module_that_outside_code_fills(project, setter, mark):
    files = {"kit/kinds.py": f"def _add(kind):\n    {setter}\n", "kit/kinds.pyi": "class Wide: ...\n"}
    project.publish("kit==1.0", {"kit/__init__.py": "", **files})
    app = f"import kit.kinds\nprint(kit.kinds.Wide){mark}\nprint(kit.kinds.Narrow){MISSING}\n"
    project.write({"requirements.txt": "kit==1.0\n", "app.py": app}).assert_as_marked()
