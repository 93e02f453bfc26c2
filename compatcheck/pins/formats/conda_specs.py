"""conda's way to name a package, a version and a platform, turned into a requirement on a distribution."""

import contextlib
import re
from collections.abc import Collection

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from compatcheck.model.target import Target
from compatcheck.pins.documents import Position
from compatcheck.pins.formats.poetry_versions import to_specifier
from compatcheck.pins.parsed_file import FileRole, ParsedFile, quoted
from compatcheck.pins.requirement import MAX_LENGTH, ParsedRequirement

_SPEC = re.compile(r"(?:\S*::)?(?P<name>\w[\w.-]*)\s*(?P<rest>[\w.*+!<>=~,|\s-]*)(?:\[(?P<options>.*)\])?", re.ASCII)
_FILE = re.compile(r"(?:.*/)?([^/]+)-([^/-]+)-([^/-]+)\.(?:conda|tar\.bz2)(?:#.*)?")
_CLAUSE = r"(?:[<>=!~]=|[<>=])?[\w.*+!]+"
_VERSION_AND_BUILD = re.compile(rf"({_CLAUSE}(?:[,|]{_CLAUSE})*)(?:[= ]([\w.*+]+))?")

# Packages whose distribution has another name. A `-base` ending is dropped from any name.
_DISTRIBUTIONS = {
    **dict.fromkeys(("pytorch", "pytorch-cpu", "pytorch-gpu"), "torch"),
    **dict.fromkeys(("tensorflow-cpu", "tensorflow-gpu"), "tensorflow"),
    **dict.fromkeys(("opencv", "py-opencv"), "opencv-python"),
    **dict.fromkeys(("pyg", "pytorch-geometric"), "torch-geometric"),
    **dict.fromkeys(("py-xgboost", "py-xgboost-cpu", "py-xgboost-gpu"), "xgboost"),
    **{f"python-{name}": name for name in ("build", "duckdb", "graphviz", "kaleido", "lmdb", "tzdata", "xxhash")},
    **{f"{name}-py": name for name in ("docker", "redis")},
    **{f"{name}-python": name for name in ("brotli", "msgpack")},
    **{f"{name}-core": name for name in ("dask", "nbconvert", "pyarrow", "ray")},
    "pyqt": "pyqt5",
    "pytables": "tables",
}
# Programs and C libraries. A distribution of the same name is something else, so it must not be fetched.
_NOT_PYTHON = re.compile(
    r"_.*|lib(?!rosa|cst|sass|clang$|tmux).*|(?:cuda|xorg|r|ros|fonts?|aws-c|gcc|gxx|gfortran|sysroot|ld|ucrt|vc|vs20\d\d)"
    r"(?:[-_].*)?|.*[-_](?:compilers?|mutex|abi|openmp)|pip|blas|brotli|bzip2|ca-certificates|clang|cmake|compilers"
    r"|cpuonly|cudatoolkit(?:-dev)?|cudnn|curl|ffmpeg|freetype|geos|git|git-lfs|go|graphviz|hdf5|icu|jpeg|lmdb|make"
    r"|mkl|mpi|mpich|nccl|ncurses|nodejs|openblas|openjdk|openmpi|openssl|pandoc|perl|pkg-config|postgresql|proj"
    r"|pytorch-cuda|qt|readline|rust|sox|sqlite|swig|tbb|tk|tzdata|wget|xxhash|xz|yaml|zlib|zstd"
)
_SYSTEMS = {"linux": "linux", "darwin": "osx", "win32": "win"}


def declare_conda(parsed: ParsedFile, text: str, site: Position, role: FileRole) -> None:
    """One spec, such as `conda-forge::numpy=1.26`, or a package's URL. That of `python` names the target."""
    text = text.strip()
    if file := _FILE.fullmatch(text[:MAX_LENGTH]):
        text = f"{file[1]}=={file[2]}={file[3]}"
    spec = _SPEC.fullmatch(text) if len(text) <= MAX_LENGTH else None
    rest = re.sub(r"(?<=[<>=,|]) | (?=[,|])", "", " ".join(spec["rest"].split())) if spec else ""
    parts = _VERSION_AND_BUILD.fullmatch(rest or "*")
    if spec is None or parts is None:
        parsed.report(site, f"{quoted(text)} is not a valid conda package", "write it such as `name=1.2`")
        return
    in_brackets = re.search(r"""\bversion\s*=\s*(?:"([^"]*)"|'([^']*)'|([^,]*))""", spec["options"] or "")
    version = "".join(filter(None, in_brackets.groups())) if in_brackets else parts[1]
    _add_package(parsed, spec["name"], _specifier(version, has_build=bool(parts[2])), site, role, parts[2] or "")


def _add_package(
    parsed: ParsedFile, name: str, specifier: str | None, site: Position, role: FileRole, build: str = ""
) -> None:
    """Nothing is added for what is no Python library, or has a version that no wheel could have."""
    name = name.lower()
    # A compiled Python package has `py311` in its build, a pure one `pyh...`, and a C library only a hash.
    if specifier is None or _NOT_PYTHON.fullmatch(name) or (name != "python" and re.match(r"h[0-9a-f]{7}_", build)):
        return
    if name == "python":
        parsed.python = parsed.python or (specifier if role.group is None else None)
        return
    name = canonicalize_name(name).removesuffix("-base")
    parsed.add(ParsedRequirement(_DISTRIBUTIONS.get(name, name), specifier), site, role)
    parsed.pins[-1] = replace(parsed.pins[-1], from_conda=True)


def conda_platform(target: Target, offered: Collection[str] = ()) -> str:
    """The target as conda names it, such as `osx-arm64`. Where a lock lacks it, Linux stands in, as for wheels."""
    machine = target.machine.lower()
    own = f"{_SYSTEMS[target.system]}-{'64' if machine in ('x86_64', 'amd64') else machine}"
    return next((each for each in (own, "linux-64", *offered) if each in offered), own)


def is_for_target(selector: str, target: Target) -> bool:
    """`selector` is a platform, a system such as `osx`, or `unix`."""
    platform = conda_platform(target)
    return selector in (platform, platform.partition("-")[0]) or (selector == "unix" and target.system != "win32")


def _specifier(version: str, *, has_build: bool) -> str | None:
    """`=1.2` is any 1.2.x, while `==1.2`, a bare `1.2` and a version with a build are exact."""
    version = re.sub(r"(?<=\d)\*", ".*", version)
    if not has_build:
        version = re.sub(r"^=(\d[\w.]*?)(?:\.\*)?(?=$|[,|])", _series, version)
    with contextlib.suppress(ValueError):
        return to_specifier(version)
    return None


def _series(match: re.Match[str]) -> str:
    """With three numbers, or with a pre-release, one release is meant."""
    return f"=={match[1]}.*" if re.fullmatch(r"\d+(\.\d+)?", match[1]) or "*" in match[0] else f"=={match[1]}"
