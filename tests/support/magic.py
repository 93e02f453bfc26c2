"""The one small bug that the tests of commands, settings and formats present."""

APP = """\
def step(args):
    if args.enable_magic:
        try:
            from kit.layer import magic

            magic.clear()
        except ImportError:
            pass
"""
MENDED_APP = APP.replace("pass", "raise")
MISSING = "from kit.layer import magic\n"


def publish_kit(project):
    """kit 1.0 lacks `kit.layer.magic`, and 2.0 has it."""
    project.publish("kit==1.0", {"kit/__init__.py": "", "kit/layer.py": "queue = []\n"})
    project.publish("kit==2.0", {"kit/__init__.py": "", "kit/layer.py": "queue = []\nmagic = []\n"})
    return project


def with_silent_fallback(project):
    """The handler is one that `--fix` rewrites."""
    return publish_kit(project).write({"requirements.txt": "kit==2.0\n", "app.py": APP})


def with_dead_guard(project):
    return publish_kit(project).write({"requirements.txt": "kit==1.0\n", "app.py": APP})
