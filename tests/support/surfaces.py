"""A `Surface` over files held in memory, for tests that ask too many questions to go through the command."""

import textwrap

from compatcheck.model.queries import Query
from compatcheck.model.target import Target
from compatcheck.model.wheel import Release
from compatcheck.surface.surface import Surface

TARGET = Target((3, 11, 99), "linux", "x86_64")


class TextWheel:
    def __init__(self, pin, files):
        name, version = pin.split("==")
        self.release = Release(name, version, "", "", pin)
        self._files = {
            path: text if isinstance(text, bytes) else textwrap.dedent(text).encode() for path, text in files.items()
        }
        self.sizes = {path: len(data) for path, data in self._files.items()}
        self.paths_read = set()

    def read(self, path):
        self.paths_read.add(path)
        return self._files[path]

    def prefetch(self, paths):
        pass


class Installed:
    """Wheels given as `{pin: {path: text}}`."""

    def __init__(self, wheels, target=TARGET):
        self.wheels = [TextWheel(pin, files) for pin, files in wheels.items()]
        self.surface = Surface(self, target)

    def wheels_with(self, top_level):
        starts = (f"{top_level}/", f"{top_level}.")
        return [wheel for wheel in self.wheels if any(path.startswith(starts) for path in wheel.sizes)]

    def version_of(self, distribution):
        return next((wheel.release.version for wheel in self.wheels if wheel.release.name == distribution), None)

    def ask(self, text):
        return self.surface.ask(Query.parse(text))

    def verdicts(self, texts):
        return {text: self.ask(text).verdict.value for text in texts}


def kit(source, others=None):
    """The wheel `kit`, whose `__init__.py` is this text."""
    return Installed({"kit==1.0": {"kit/__init__.py": source, **(others or {})}})
