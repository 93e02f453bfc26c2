"""A release with no wheel is read from its sdist, and never built."""

import gzip
import io
import tarfile
import zipfile

import pytest

from compatcheck.index.failures import MalformedError
from compatcheck.wheels import source_archive
from compatcheck.wheels.source_archive import SdistLimitError, read_source_tree
from tests.support.wheels import build_sdist

KIT = "def launch(speed=1): ...\n"


def publish(project, pin, files, **details):
    project.index.add(sdist := build_sdist(pin, files, project.wheels, **details))
    return sdist


def test_the_source_is_judged_and_what_a_build_could_add_is_unknown(project):
    witness = project.scratch / "built"
    files = {
        "setup.py": f"open({str(witness)!r}, 'w'); Extension('kit.fused', []); write('kit/revision.py', 'commit_id')",
        "lib/kit.egg-info/top_level.txt": "kit\n_kit_native\n",
        "lib/kit/__init__.py": f"from kit.tables import *\n{KIT}",
        "lib/kit/core.py": "from . import _speedups\nfrom .generated import Row\n\ndef run(): ...\n",
        "lib/kit/tables.py": "",
        "lib/kit/wire.proto": "",
        "lib/kit/matrix.pyx": "",
    }
    publish(project, "kit==1.0", files)
    app = """
        import _kit_native
        import kit.fused, kit.revision, kit.wire_pb2, kit.matrix, kit.generated
        from kit import launch, commit_id, _speedups
        from kit.core import run, Row
        from kit.core import walk  # missing-import
        from kit import land  # missing-import
        import kit.legacy  # missing-import
        launch(height=2)  # bad-call
    """
    run = project.write({"requirements.txt": "kit==1.0\n", "app.py": app}).assert_as_marked()
    built = {"_kit_native", *(f"kit.{name}" for name in ("fused", "revision", "wire_pb2", "matrix", "generated"))}
    assert {api for api, why in run.unverified.items() if "a build may add" in why} == built | {
        "kit.commit_id",
        "kit._speedups",
    }
    assert "its sdist was read without a build" in run.json["summary"]["notices"][0]
    assert not witness.exists()
    project.index.stop()
    project.write({"more.py": "from kit.tables import Table  # missing-import"}).assert_as_marked("--offline")


def test_layouts_and_requirements(project):
    publish(project, "flat==1", {"flat.py": "", "tests/flat.py": KIT}, requires=["nested<2"])
    old = {"python/nested.egg-info/requires.txt": "helper\n\n[extra]\nunpublished\n"}
    publish(project, "nested==1", {"python/nested/__init__.py": "", **old})
    publish(project, "nested==2", {"src/nested/__init__.py": KIT})
    publish(project, "renamed==1", {"src/other/__init__.py": ""})
    publish(project, "ported==1", {"lib/ported/__init__.py": KIT, "lib3/ported/__init__.py": ""})
    publish(project, "twice==1", {"cpu/twice/__init__.py": "", "gpu/twice/__init__.py": KIT})
    project.publish("helper==1", {"helper.py": ""})
    names = ("flat", "nested", "other", "ported", "helper")
    app = "".join(f"from {name} import launch  # missing-import\n" for name in names)
    project.write({"requirements.txt": "flat\nrenamed\nported\ntwice\n", "app.py": f"{app}from twice import launch\n"})
    assert "can be found without a build" in project.assert_as_marked().unverified["twice.launch"]


def test_a_floor_with_only_an_sdist_is_checked_unless_the_library_is_compiled(project):
    for name, tag in (("pure", "py3-none-any"), ("compiled", "cp311-abi3-manylinux2014_x86_64")):
        publish(project, f"{name}==1.0", {f"{name}.py": ""})
        project.publish(f"{name}==2.0", {f"{name}.py": KIT}, tag=tag)
    project.write({"requirements.txt": "pure>=1\ncompiled>=1\n"})
    project.write({"app.py": "from pure import launch  # range-gap\nfrom compiled import launch\n"})
    project.assert_as_marked("--platform", "linux-x86_64")


def test_an_sdist_that_is_unavailable_never_ends_the_run(project):
    publish(project, "kit==1.0", {"kit.py": ""})
    project.index.pages["/files/kit-1.0.tar.gz"] = ("text/html", b"log in first")
    project.write({"requirements.txt": "kit==1.0\n", "app.py": "from kit import launch\n"})
    assert "could not be fetched" in project.assert_as_marked().unverified["kit.launch"]
    project.index.pages.clear()
    assert project.check().places == ["app.py:1 missing-import"]


@pytest.mark.parametrize("html_only", [False, True], ids=["the page has its size", "it has not"])
def test_a_large_sdist_is_refused(project, html_only):
    with (sdist := project.wheels / "kit-1.0.tar.gz").open("wb") as file:
        file.truncate(65 << 20)
    project.index.html_only = html_only
    project.write({"requirements.txt": "kit==1.0\n", "app.py": "import kit\n"}).index.add(sdist)
    assert "over the limit of 64 MiB" in project.assert_as_marked().unverified["kit"]
    assert project.index.bytes_sent < 32 << 20


def test_a_rebuilt_local_sdist_is_read_again(project):
    project.write({"requirements.txt": "kit==1.0\n", "app.py": "from kit import launch\n"})
    for source, code in (("", 1), (KIT, 0)):
        build_sdist("kit==1.0", {"kit.py": source}, project.wheels)
        assert project.check("--no-index", "--find-links", project.wheels).code == code


def header(name, size=0, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo(name)
    info.size, info.type, info.linkname = size, kind, "../elsewhere.py"
    return info.tobuf()


def test_paths_that_leave_the_archive_and_links_are_not_read():
    names = ["k-1/a.py", "/k-1/absolute.py", "k-1/../../up/b.py", f"k-1/{'x' * 2000}.py"]
    data = b"".join(map(header, names)) + header("k-1/link.py", kind=tarfile.SYMTYPE)
    assert read_source_tree(gzip.compress(data)) == ({"a.py": 0}, {"a.py": b""}, {"link.py"})


def test_a_zip_is_read_too():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("k-1/a.py", KIT)
    assert read_source_tree(buffer.getvalue()).contents == {"a.py": KIT.encode()}


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (header("k-1/huge.bin", 2 << 30), SdistLimitError),
        (header("k-1/a.py") * 11, SdistLimitError),
        (header("k-1/extended", 1 << 30, tarfile.XHDTYPE), MalformedError),
        (header("k-1/cut.py", 5000), MalformedError),
        (b"", MalformedError),
    ],
    ids=["unpacked size", "count", "extended header", "cut short", "empty"],
)
def test_limits_are_met_before_anything_large_is_unpacked(monkeypatch, data, error):
    monkeypatch.setattr(source_archive, "MOST_FILES", 10)
    with pytest.raises(error):
        read_source_tree(gzip.compress(data))
