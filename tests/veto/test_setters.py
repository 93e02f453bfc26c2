"""Methods that give their object the attributes which the caller names."""

import pytest

KIT = """
class Client:
    def extend(self, **attributes):
        for key, value in attributes.items():
            setattr(self, key, value)

    def mount(self, name, value):
        setattr(self, name, value)
"""
USE = "import kit\ndef use(client: kit.Client): client.drain"


@pytest.fixture
def check(project):
    def run(app, library="", addon=""):
        project.publish("kit==1.0", {"kit/__init__.py": KIT + library})
        project.publish("addon==1.0", {"addon.py": addon}, requires=["kit"])
        return project.write({"requirements.txt": "kit==1.0\naddon==1.0\n", "app.py": app}).assert_as_marked()

    return run


@pytest.mark.parametrize(
    ("place", "code"),
    [
        pytest.param("library", "def load(client, data): client.extend(**data)", id="unpacked data"),
        pytest.param("library", "def load(client, key): client.mount(key, 1)", id="a computed name"),
        pytest.param("library", "def load(client, key): Client.mount(client, key, 1)", id="through the class"),
        pytest.param("library", "def load(client, run): run(client.mount)", id="a callback"),
        pytest.param("library", "    attach = mount", id="another name for the method"),
        pytest.param("library", "    def __init__(self, **more): vars(self).update(more)", id="a constructor"),
        pytest.param("library", "    @on_event\n    def put(self, key): setattr(self, key, 1)", id="a decorator"),
        pytest.param("addon", "def install(client): client.extend(drain=1)", id="a keyword in another wheel"),
        pytest.param(
            "addon", "def install(client): client.mount(name='drain', value=1)", id="a string in another wheel"
        ),
        pytest.param("app", "def install(anything, data): anything.extend(**data)", id="the project's data"),
        pytest.param("app", "def install(anything): anything.extend(drain=1)", id="the project's keyword"),
        pytest.param("app", "def install(anything, key): anything.mount(key, 1)", id="the project's name"),
    ],
)
def test_a_call_that_may_give_the_name(check, place, code):
    run = check(f"{USE}\n{code}") if place == "app" else check(USE, **{place: code})
    assert "kit.Client().drain" in run.unverified


def test_calls_that_give_other_names(check):
    library = "def load(client, key):\n    old = getattr(client, key)\n    client.mount(key, old)\n"
    addon = "def install(client, items): client.extend(flush=1), client.mount('pool', 1), items.extend([1])"
    check(f"{USE}  # missing-attribute\ndef f(x): x.extend([1], flush=1)", library, addon)


def test_the_setter_of_a_subclass_counts_too(check):
    library = "class Pooled(Client):\n    def put(self, key): setattr(self, key, 1)\n"
    assert "kit.Client().drain" in check(USE, library, "def install(client, key): client.put(key)").unverified
