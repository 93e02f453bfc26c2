import pytest

KIT = {
    "kit/__init__.py": """
        class Tensor:
            def save(self): ...
            def detach(self): ...
        def start(name=None): ...
        def attend(x): ...
        def install(): ...
    """
}


@pytest.fixture
def required(project):
    """A project that requires `kit` outright."""
    project.publish("kit==1.0", KIT)
    return project.write({"requirements.txt": "kit==1.0\n"})


@pytest.fixture
def optional(project):
    """A project in which `kit` is an extra."""
    project.publish("kit==1.0", KIT)
    manifest = '[project]\nname = "app"\nversion = "1"\n[project.optional-dependencies]\nkit = ["kit==1.0"]\n'
    return project.write({"pyproject.toml": manifest})
