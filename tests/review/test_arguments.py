from tests.support.git import commit

OLD = """
__version__ = "1.0"
def send(text, retries=0, loud=False): ...
def renamed(text, tries=0): ...
def legacy(text, retries=0): ...
class Client:
    def __init__(self, host, port=0): ...
    def get(self, path, timeout=0): ...
"""
NEW = """
__version__ = "2.0"
def send(text, loud=False, retries=0): ...
def renamed(text, attempts=0): ...
def legacy(text, *args, retries=0): ...
class Client:
    def __init__(self, host, scheme="", port=0): ...
    def get(self, path, headers=None, *, timeout=0): ...
"""
APP = """
    import kit

    kit.send("é", 3, True)  # shifted-argument
    kit.send("a", retries=3)
    kit.send(*["a"], 3)
    kit.renamed("a", 3)
    kit.legacy("a", 3)
    kit.send("accepted", 3)  # compatcheck: ignore[shifted-argument]
    client = kit.Client("host", 80)  # shifted-argument
    client.get(
        "/",
        5,  # shifted-argument
    )
    if kit.__version__ < "2":
        kit.send("only for the old one", 3)
    kit.send("edited", {})
    """


def test_only_an_unchanged_argument_that_now_means_something_else_is_reported(project):
    project.publish("kit==1.0", {"kit/__init__.py": OLD})
    project.publish("kit==2.0", {"kit/__init__.py": NEW})
    commit(project, {"requirements.txt": "kit==1.0", "app.py": APP.replace("{}", "3")})
    assert project.run("upgrade").json["upgrades"][0]["safe"] == "1.0"

    project.write({"requirements.txt": "kit==2.0", "app.py": APP.replace("{}", "False") + 'kit.send("new", True)\n'})
    first = project.assert_as_marked("--since", "HEAD").findings[0]
    assert first["message"] == "argument 2 of `kit.send` was `retries`, and is `loud` in kit 2.0"
    assert (first["column"], first["end_column"], first["help"][-1]) == (15, 16, "pass by keyword: `retries=`, `loud=`")
    assert project.check().findings == []
