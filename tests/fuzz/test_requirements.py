"""Requirements files, with pip as the oracle. These call the stage itself, as a process an example is too slow."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from pip._internal.exceptions import PipError
from pip._internal.req.constructors import install_req_from_parsed_requirement
from pip._internal.req.req_file import parse_requirements

from compatcheck.model.target import Target
from compatcheck.pins.declarations import read_declarations
from compatcheck.pins.model import PinKind
from compatcheck.settings.model import Settings
from tests.support.fuzzing import fuzzed, one_of

pytestmark = pytest.mark.usefixtures("isolated")  # from the pip settings of this machine

requirements = st.tuples(
    one_of("", "  ", "\t"),
    one_of("kit", "Fleet_Kit", "a.b-c", "${LIBRARY}"),
    one_of("", "[gpu]", " [a, B]"),
    one_of("", "==1.0", " >= 1, <2", "(~=1.4.2)", "==1.*", "===2", " \\\n  !=3", "==1.0+cpu", ">=1.dev0"),
    one_of("", '; python_version < "3.9"', " ;os_name=='nt' or 'a-b' in platform_release"),
    one_of("", " --hash=sha256:ab", " \\\n --hash sha256:cd \\\n --hash=sha256:ef", " --config-settings a=b"),
).map("".join)
options = one_of(
    *("-r more.txt", "-rmore.txt", "--requirement=more.txt", "--requirem 'more.txt'", "-c more.txt"),
    *("--pre --prefer-binary", "--extra-index https://example.test/", "-f links", "--only-binary :all:"),
    *("", "# a comment \\", "\\", "  # -r nowhere.txt"),
)
mistakes = one_of("kit=1", "kit>=1.*", "kit==1#x", "--no", "--pre=1", "-r", "-r 'x", "${UNSET}", "kit; os", "a b")
comments = one_of("", "", " # why", "\t#--pre", " # \\")


def texts(line):
    return st.lists(st.tuples(line, comments).map("".join), max_size=6).map("\n".join)


def read(root, *names):
    return read_declarations(Settings(str(root), ""), sorted(names), Target((3, 11, 99), "linux", "x86_64"))


def as_pip_reads(path):
    found = set()
    for parsed in parse_requirements(str(path), session=None):
        wanted = install_req_from_parsed_requirement(parsed)
        _, line, _, file = parsed.line_source.split(maxsplit=3)
        extras = frozenset(map(canonicalize_name, wanted.extras))
        hashes = tuple(wanted.hash_options.get("sha256", ()))
        marker = wanted.markers and str(wanted.markers)
        what = (canonicalize_name(wanted.name), SpecifierSet(str(wanted.specifier)), extras, marker, hashes)
        found.add((Path(file).name, int(line), parsed.constraint, *what))
    return found


def as_we_read(pin):
    what = (pin.name, SpecifierSet(pin.specifier), frozenset(pin.extras), pin.marker, pin.hashes)
    return (pin.path, pin.line, pin.kind is PinKind.CONSTRAINT, *what)


@fuzzed(
    texts(requirements | options) | texts(requirements | options | mistakes),
    texts(requirements),
    one_of("\n", "\r\n"),
    one_of("utf-8", "utf-8-sig", "utf-16", "utf-32"),
)
def test_requirements_files_are_read_as_pip_reads_them(text, more, line_end, encoding):
    with tempfile.TemporaryDirectory() as root, mock.patch.dict(os.environ, LIBRARY="from-variable"):
        for name, content in {"requirements.txt": text, "more.txt": more}.items():
            Path(root, name).write_bytes(content.replace("\n", line_end).encode(encoding))
        ours = read(root, "requirements.txt", "more.txt")
        try:
            theirs = as_pip_reads(Path(root, "requirements.txt"))
        except PipError:
            assert ours.problems
        else:
            assert not ours.problems
            assert set(map(as_we_read, ours.pins)) == theirs


scraps = one_of(
    *"./\\\n\r\x0c#@;[]()'\"*,} ",
    *("-r", "-c", "-e", "-f", "--hash=", "..", "==", "===", ">=", "~=", "${", "1.0", "kit", ".whl", ".zip"),
    *("file:", "git+https://", "#egg=", "%00", "requirements.txt", "# coding: ", "utf-16", "hex", "extra"),
)


@fuzzed(st.lists(scraps.map(str.encode) | requirements.map(str.encode) | st.binary(max_size=3), max_size=25))
def test_any_bytes_give_pins_or_problems_on_real_lines(pieces):
    content = b"".join(pieces)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "a", "b", "project")
        root.mkdir(parents=True)
        (root / "requirements.txt").write_bytes(content)
        found = read(root, "requirements.txt")
    for place in [entry.place for entry in found.pins + found.problems]:
        assert 1 <= place.line <= content.count(b"\n") + content.count(b"\r") + 1
    assert all(problem.message.encode() for problem in found.problems)
