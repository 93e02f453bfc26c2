"""Which of an sdist's files a build would install, and which modules it might add."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from compatcheck.syntax.parsing import parse
from compatcheck.wheels.source_archive import SdistLimitError, SourceTree

_USUAL_ROOTS = ("", "src/")
_NOT_INSTALLED = {"build", "ci", "doc", "docs", "example", "examples", "benchmarks", "scripts", "test", "tests"}
_BUILD_FILES = ("CMakeLists.txt", "meson.build", "Makefile", "Cargo.toml", "pyproject.toml", "setup.cfg")
_GENERATOR_INPUTS = (".pyx", ".pyi", ".pyf", ".c", ".cc", ".cpp", ".cu", ".rs", ".f90", ".i", ".in", ".tp")
_SCHEMAS = (".proto", ".thrift", ".fbs", ".g4", ".ui", ".qrc")
_WORD = re.compile(rb"[A-Za-z_]\w*")
_DEFINITION = re.compile(rb"^[ \t]*(?:(?:def|class) +(\w+)|(\w+) *[:=] *(?!None|[ =]))", re.MULTILINE)
_IMPORT = re.compile(rb"^[ \t]*(?:from +([\w.]+) +import +(\([^()]*\)|.*)|import +(.*))", re.MULTILINE)


def installed_files(name: str, tree: SourceTree) -> tuple[dict[str, str], set[str]]:
    """Each installed path with its path in the sdist, and the top-level modules that have no source."""
    if re.search(rb"use_2to3|build_py_2to3", tree.contents.get("setup.py", b"")):
        raise SdistLimitError("holds Python 2 code, which its build converts")
    roots = _roots_by_module(tree.sizes)
    if listing := egg_info_file(tree, "top_level.txt"):
        names = {line.partition("/")[0] for line in tree.contents[listing].decode(errors="replace").split()}
    else:
        names = _likely_modules(name, roots)
    names = set(filter(str.isidentifier, names))
    chosen = {module: root for module in names if (root := _only_root(roots.get(module, ()))) is not None}
    if not chosen:
        raise SdistLimitError("has no Python package that can be found without a build")
    files = {}
    for root in set(chosen.values()):
        for path in tree.sizes:
            inner = path[len(root) :]
            if path.startswith(root) and chosen.get(re.split(r"/|\.pyi?$", inner)[0]) == root:
                files[inner] = path
    return files, names - chosen.keys()


def egg_info_file(tree: SourceTree, name: str) -> str | None:
    """setuptools leaves these in an sdist. A deeper one belongs to a vendored project."""
    paths = (path for path in tree.contents if path.endswith(f".egg-info/{name}") and path.count("/") <= 3)
    return min(paths, key=lambda path: (path.count("/"), path), default=None)


def build_names(tree: SourceTree, installed: Collection[str]) -> set[str]:
    """Every name that the build could give to a module: the words of its scripts, and the names of its inputs."""
    names = set()
    for path in (*tree.sizes, *tree.links):
        filename = posixpath.basename(path)
        if path in tree.links or filename.endswith(_GENERATOR_INPUTS + _SCHEMAS):
            names.add(filename.partition(".")[0])
        is_script = path.endswith((".py", ".cmake", ".sh")) and (path not in installed or filename == "setup.py")
        is_aside = path.partition("/")[0] in _NOT_INSTALLED - {"scripts"}
        if (is_script or filename in _BUILD_FILES) and not is_aside:
            names |= _words_of(path, tree.contents.get(path, b""))
    return names


def could_be_built(name: str, names: Collection[str]) -> bool:
    """Generators add a prefix or a suffix to their input's name, as in `_core`, `ui_main` and `api_pb2_grpc`."""
    stem = name.removesuffix("_grpc").strip("_")
    return any(each in names for each in (name, stem, stem.rpartition("_")[0], stem.removeprefix("ui_")))


def modules_to_build(sources: Mapping[str, bytes], paths: Collection[str], names: Collection[str]) -> set[str]:
    """The modules under its own packages that the sdist imports and lacks. A wrong match only makes more unknown."""
    packages = {".".join(parts[:end]) for path in paths for parts in [path.split("/")] for end in range(1, len(parts))}
    known = packages | {path[:-3].replace("/", ".") for path in paths if path.endswith(".py")}
    top_levels = tuple(f"{package}_" for package in packages if "." not in package)
    defined = {name.decode() for text in sources.values() for found in _DEFINITION.findall(text) for name in found}
    missing: set[str] = set()
    for module, is_module in {found for path, text in sources.items() for found in _imports(path, text)}:
        parts = module.split(".")
        along = [".".join(parts[:end]) for end in range(1, len(parts) + 1)]
        lacking = [name for name in along if name not in known]
        if not lacking or not all(map(str.isidentifier, parts)):
            continue
        parent, _, child = lacking[0].rpartition(".")
        if is_module:
            # top_level.txt lacks an extension such as `kit_cuda` if the sdist was made with it switched off.
            is_built = parent in packages or (not parent and child.startswith(top_levels) and child in names)
        else:  # in `from package import name`, the name is more often an attribute
            looks_built = could_be_built(child, names) or re.match("_[^_]", child) is not None
            is_built = parent in packages and len(lacking) == 1 and child not in defined and looks_built
        missing.update(lacking if is_built else ())
    return missing


def _words_of(path: str, script: bytes) -> set[str]:
    """A Python script can only name a module in a string."""
    if tree := parse(script.decode(errors="replace")) if path.endswith(".py") else None:
        constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
        script = " ".join(value for value in constants if isinstance(value, str)).encode(errors="replace")
    return set(map(bytes.decode, _WORD.findall(script)))


def _imports(path: str, source: bytes) -> Iterator[tuple[str, bool]]:
    """Each dotted name that a file imports, and whether it has to be a module."""
    for origin, members, modules in _IMPORT.findall(source):
        listed = re.sub(r"#.*|[()]", "", (members or modules).decode(errors="replace")).split(",")
        first_words = [words[0] for item in listed if (words := item.split())]
        if not origin:
            yield from ((word, True) for word in first_words)
            continue
        dotted = origin.decode().lstrip(".")
        level = len(origin) - len(dotted)
        base = ".".join([*(path.split("/")[:-level] if level else ()), *filter(None, [dotted])])
        yield base, True
        yield from ((f"{base}.{word}", False) for word in first_words)


def _roots_by_module(paths: Iterable[str]) -> dict[str, set[str]]:
    """For each name, the folders in which it would be a top-level module or package."""
    sources = {path for path in paths if path.endswith(".py")}
    roots: dict[str, set[str]] = {}
    for path in sources:
        parts = path.removesuffix(".py").split("/")
        for depth, part in enumerate(parts[:3]):
            root = "".join(f"{folder}/" for folder in parts[:depth])
            if depth and (parts[depth - 1] in _NOT_INSTALLED or (f"{root}__init__.py" in sources and root != "src/")):
                break
            roots.setdefault(part, set()).add(root)
    # In `kit/kit/__init__.py` or `kit/python/kit/__init__.py`, the outer `kit` is only a folder.
    for name, folders in roots.items():
        regular = {root for root in folders if f"{root}{name}/__init__.py" in sources}
        roots[name] = regular or folders
    return roots


def _likely_modules(distribution: str, roots: Mapping[str, set[str]]) -> set[str]:
    """With no list of them: the module named after the distribution, as backends assume, and all that `src` holds."""
    spelt = distribution.replace("-", "_")
    spellings = {spelt, spelt.removeprefix("python_"), spelt.removeprefix("py"), spelt.partition("_")[0]}
    named = {name for name in roots if name.lower() in spellings}
    return named or {name for name, folders in roots.items() if "src/" in folders} - _NOT_INSTALLED - {"__init__"}


def _only_root(folders: Collection[str]) -> str | None:
    """None where the build chooses between copies, unless one is plainly for Python 3, as `lib3/` is."""
    usual = [root for root in folders if root in _USUAL_ROOTS or root.endswith("3/")] or list(folders)
    return usual[0] if len(usual) == 1 else None
