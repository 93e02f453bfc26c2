"""What a setup script finds around it: a fresh build environment, with no variable set and nothing installed."""

import configparser
import posixpath

from packaging.requirements import Requirement

from compatcheck.evaluate import (
    Exposed,
    LimitError,
    Location,
    Machine,
    Operand,
    RaisedError,
    Value,
    call,
    load,
    model,
    native,
    read_bytes,
    with_machine,
)
from compatcheck.pins.setup_py.script import HELPERS

LIBRARY_PATH = "/<stand-ins>.py"
# Scripts subclass these and keep state in them, so they are written for the evaluator and never run.
LIBRARY = f"""
import os
from {HELPERS} import load, parse_ini, parse_requirement, yield_lines

class Requirement:
    def __init__(self, text):
        self._text, self.name, self.extras, self.marker, self.url, self.specifier = parse_requirement(text)
        self.project_name, self.unsafe_name, self.key = self.name, self.name, self.name.lower()
    @property
    def specs(self):
        return [(clause.operator, clause.version) for clause in self.specifier]
    @classmethod
    def parse(cls, text):
        return cls(text)
    def __str__(self):
        return self._text

def parse_requirements(source):
    return [Requirement(line.partition(" #")[0]) for line in yield_lines(source)]

class ConfigParser:
    def __init__(self, *arguments, **options):
        self._sections = dict()
    def read(self, paths, encoding=None):
        for path in paths if isinstance(paths, (list, tuple)) else [paths]:
            if os.path.isfile(path):
                self.read_file(open(path))
    def read_file(self, file):
        self._sections.update(parse_ini(file.read()))
    def get(self, section, option, fallback=None):
        return self._sections.get(section, dict()).get(option, fallback)
    def items(self, section):
        return list(self._sections[section].items())
    def __getitem__(self, section):
        return self._sections[section]

class Loader:
    def __init__(self, name, location):
        self.name, self.origin, self.loader = name, location, self
    def load_module(self, name=None):
        return load(self.name, self.origin)
    def exec_module(self, module):
        if self.origin != getattr(module, "__file__", None):
            vars(module).update(vars(self.load_module()))

def spec_from_loader(name, loader):
    return loader

def module_from_spec(spec):
    spec.origin = os.path.abspath(spec.origin)
    return spec.load_module()

def run_path(path, *arguments, **options):
    return vars(load("<run_path>", path))

def reduce(function, items, *start):
    result, *rest = [*start, *items]
    for item in rest:
        result = function(result, item)
    return result

def add(left, right):
    return left + right

def getenv(key, default=None):
    return os.environ.get(key, default)
""".encode()

_FROM_LIBRARY = {
    "Requirement": ("packaging.requirements.Requirement", "pkg_resources.Requirement"),
    "yield_lines": ("pkg_resources.yield_lines",),
    "parse_requirements": ("pkg_resources.parse_requirements",),
    "ConfigParser": ("configparser.ConfigParser", "configparser.RawConfigParser"),
    "Loader": ("importlib.util.spec_from_file_location", "importlib.machinery.SourceFileLoader"),
    "spec_from_loader": ("importlib.util.spec_from_loader",),
    "module_from_spec": ("importlib.util.module_from_spec",),
    "load": ("imp.load_source",),
    "run_path": ("runpy.run_path",),
    "reduce": ("functools.reduce",),
    "add": ("operator.add", "operator.concat"),
    "getenv": ("os.getenv",),
}


class _NotInstalledError(ModuleNotFoundError):
    """Stands for the errors of `pkg_resources` and `importlib.metadata` alike."""


class _Clause(Exposed):
    def __init__(self, operator: str, version: str) -> None:
        self.operator, self.version = operator, version

    def __repr__(self) -> str:
        return self.operator + self.version


class _Clauses(tuple[_Clause, ...]):
    def __str__(self) -> str:
        return ",".join(map(str, self))


def load_library(machine: Machine) -> None:
    names = load(machine, "<stand-ins>", Location(LIBRARY_PATH)).names
    machine.models.update({dotted: names[name] for name, aliases in _FROM_LIBRARY.items() for dotted in aliases})


def models() -> dict[str, Value]:
    look_ups = ("importlib.metadata.version", "importlib.metadata.distribution", "pkg_resources.get_distribution")
    errors = ("importlib.metadata.PackageNotFoundError", "pkg_resources.DistributionNotFound")
    return {
        **dict.fromkeys((HELPERS, "setuptools", "pkg_resources", "packaging")),
        **{name: model(_not_installed) for name in look_ups},
        **dict.fromkeys(errors, _NotInstalledError),
        f"{HELPERS}.attempt": model(_attempt, is_pure=False),
        f"{HELPERS}.load": with_machine(_load),
        f"{HELPERS}.yield_lines": native(_yield_lines),
        f"{HELPERS}.parse_ini": native(_parse_ini),
        f"{HELPERS}.parse_requirement": native(_parse_requirement),
        "hatchling.metadata.plugin.interface.MetadataHookInterface": object,
        "os.environ": {},
        "setuptools.__version__": "80.0.0",  # any recent one
        "sys.argv": ["setup.py", "egg_info"],
        "sys.maxsize": 2**63 - 1,
    }


def _not_installed(machine: Machine, name: Value) -> Value:
    raise machine.error(_NotInstalledError, name)


def _attempt(machine: Machine, function: Value) -> Value:
    try:
        return call(machine, function, [], {})
    except RaisedError as error:
        return machine.unknown(describe(error))
    except LimitError as error:
        machine.steps += 1000  # enough to finish the call of `setup`
        return machine.unknown(f"it {error}")


def describe(error: RaisedError) -> str:
    kind = getattr(error.value, "cls", Exception)
    return f"it raises {getattr(kind, '__name__', getattr(kind, 'name', 'an error'))}"


def _load(machine: Machine, name: str, path: str) -> Value:
    """A file as a module. It is run once, whatever it is called, so that files that load each other come to an end."""
    location = posixpath.normpath(posixpath.join(machine.host.roots[0], path))
    content = read_bytes(machine, location)
    if not isinstance(content, bytes):
        return content
    known = next((module for module in machine.modules.values() if module.path == location), None)
    return known or load(machine, name, Location(location))


def _yield_lines(source: Operand) -> list[str]:
    if isinstance(source, str):
        return [line for line in map(str.strip, source.splitlines()) if line and not line.startswith("#")]
    return [line for part in source for line in _yield_lines(part)]


def _parse_ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(strict=False)
    try:
        parser.read_string(text)
        return {name: dict(section) for name, section in parser.items()}
    except configparser.Error as error:
        raise ValueError(error) from error


def _parse_requirement(text: str) -> tuple[Value, ...]:
    parsed = Requirement(text)
    clauses = _Clauses(_Clause(clause.operator, clause.version) for clause in sorted(parsed.specifier, key=str))
    return str(parsed), parsed.name, sorted(parsed.extras), parsed.marker and str(parsed.marker), parsed.url, clauses
