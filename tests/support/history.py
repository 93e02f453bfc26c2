"""A small library with a history: `launch` came in 1.3 and went in 3.0."""

OLD = "def start(name): ...\n"
NEW = OLD + "def launch(name): ...\n"
HISTORY = {"1.0": OLD, "1.1": OLD, "1.2": OLD, "1.3": NEW, "1.4": NEW, "2.0": NEW, "3.0": OLD}
# A project with a finding of most kinds, which the stored snapshot was written for.
FILES = {
    "requirements.txt": "kit>=1.0,<3\nweb==1.0\nnowhere==1.0  # unresolved-pin\n",
    "app.py": """
        import kit
        import nowhere
        import web  # broken-dependency
        from kit import launch  # range-gap
        from kit import start
        from kit.old import launch as moved  # missing-import

        if kit.__version__.startswith("9"):
            kit.land()
        start("job", now=True)  # bad-call
        """,
}


def publish_kit(project, *versions):
    """All the releases, unless some are named."""
    for version in versions or HISTORY:
        project.publish(f"kit=={version}", {"kit/__init__.py": f"__version__ = '{version}'\n{HISTORY[version]}"})


def pyproject(dependencies=(), **extras):
    lines = ["[project]", 'name = "app"', 'version = "1"', f"dependencies = {list(dependencies)}"]
    lines += ["[project.optional-dependencies]", *(f"{name} = {list(pins)}" for name, pins in extras.items())]
    return "\n".join(lines) + "\n"
