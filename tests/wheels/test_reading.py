"""Members of a wheel, by ranges or whole, and wheels that are not what they should be."""

import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compatcheck.index.failures import MalformedError
from compatcheck.model.wheel import UnreadableMemberError
from compatcheck.support.errors import CompatcheckError
from compatcheck.wheels.contents import top_level_names
from compatcheck.wheels.directory import MEMBER_LIMIT, is_within_limit, read_directory, unpack
from compatcheck.wheels.files import LocalFile
from tests.support.kit import APP, NEW, OLD, THE_BUG, assert_refused, bulky, noise
from tests.support.wheels import build_wheel

MODULES = {f"kit/m{number}.py": f"value = {number}\n" for number in range(200)}


def open_kit(catalog):
    return catalog.open(catalog.releases("kit").releases[0])


def test_a_check_transfers_little_of_a_large_wheel(project, index):
    wheel = project.write(APP).publish("kit==1.0", bulky(OLD, 4_000_000))
    assert project.check().places == THE_BUG
    assert index.bytes_sent < wheel.stat().st_size * 0.05


@pytest.mark.parametrize(
    "habits",
    [
        {},
        {"html_only": True},
        {"ranges": False},
        {"ranges": False, "html_only": True},
        {"longest_range": 10_000},
        {"longest_range": 100},
        {"cut_bodies": 1},
        {"cut_bodies": 1, "ranges": False},
        {"hashes": False, "metadata_files": False},
    ],
    ids=str,
)
def test_every_server_gives_the_same_bytes_and_is_asked_only_once(project, index, new_catalog, habits):
    project.publish("kit==1.0", bulky(MODULES), requires=["other>=2"])
    vars(index).update(habits)
    for catalog in (new_catalog(), new_catalog(offline=True)):
        wheel = open_kit(catalog)
        assert {path: wheel.read(path).decode() for path in MODULES} == MODULES
        assert catalog.requires(wheel.release) == ("other>=2",)
    assert index.bytes_sent < 1_700_000


def test_neighbours_share_a_request(project, index, new_catalog):
    project.publish("kit==1.0", bulky(MODULES))
    wheel = open_kit(new_catalog())
    assert wheel.sizes["kit/m7.py"] == len("value = 7\n")
    index.requests.clear()
    wheel.prefetch(MODULES)
    assert [wheel.read(path).decode() for path in MODULES] == list(MODULES.values())
    assert len(index.requests) == 1


def test_binaries_and_tests_between_sources_are_not_fetched(project, index, new_catalog):
    files = {}
    for number in range(5):
        files |= {
            f"kit/m{number}.py": "",
            f"kit/m{number}.so": noise(200_000),
            f"kit/tests/t{number}.py": noise(99_000),
        }
    project.publish("kit==1.0", files)
    wheel = open_kit(new_catalog())
    assert [wheel.read(f"kit/m{number}.py") for number in range(5)] == [b""] * 5
    assert index.bytes_sent < 50_000


def test_a_promised_metadata_file_may_be_missing(project, index, new_catalog):
    project.publish("kit==1.0", bulky(OLD), requires=["other"])
    (release,) = new_catalog().releases("kit").releases
    index.metadata_files = False
    assert new_catalog().requires(release) == ("other",)


def test_a_server_that_refuses_ranges_sends_the_whole_file(project, index, new_catalog):
    project.publish("kit==1.0", bulky(OLD))
    wheel = open_kit(new_catalog())
    index.hiccups = [416]
    assert b"start" in wheel.read("kit/__init__.py")


@pytest.mark.parametrize("files", [OLD, bulky(OLD)], ids=["small", "by ranges"])
def test_other_bytes_than_the_index_promised_are_refused(project, new_catalog, files):
    project.publish("kit==1.0", files)
    (release,) = new_catalog().releases("kit").releases
    project.publish("kit==1.0", files | NEW)
    with pytest.raises(CompatcheckError, match="sha256"):
        new_catalog().open(release).read("kit/__init__.py")


def test_a_wheel_with_no_hash_that_was_replaced_is_read_again_on_refresh(project, index):
    index.hashes, index.html_only = False, True
    project.write(APP).publish("kit==1.0", OLD)
    assert project.check().places == THE_BUG
    project.publish("kit==1.0", NEW)
    assert project.check("--refresh").places == []
    assert project.check().places == []


def test_a_truncated_wheel_is_exit_2_and_the_next_run_is_right(project, index):
    wheel = project.write(APP).publish("kit==1.0", OLD)
    wheel.write_bytes(wheel.read_bytes()[:-40])
    index.add(wheel)
    assert_refused(project.check(), wheel.name, "not a valid wheel")
    project.publish("kit==1.0", OLD)
    assert project.check().places == THE_BUG


def test_a_member_with_a_wrong_crc_is_never_returned(project, index, new_catalog):
    wheel = project.publish("kit==1.0", bulky({"kit/data.py": noise(500, 2)}))
    wheel.write_bytes(wheel.read_bytes().replace(noise(500, 2)[100:110], b"0123456789"))
    index.add(wheel)
    with pytest.raises(CompatcheckError, match=r"kit/data\.py: its CRC is wrong"):
        open_kit(new_catalog()).read("kit/data.py")


def test_a_member_over_the_limit_is_not_unpacked(project, new_catalog):
    project.publish("kit==1.0", OLD | {"kit/huge.py": b"\n" * (MEMBER_LIMIT + 1)})
    wheel = open_kit(new_catalog())
    with pytest.raises(UnreadableMemberError, match=r"kit/huge\.py.*limit of 16 MiB"):
        wheel.read("kit/huge.py")
    assert b"start" in wheel.read("kit/__init__.py")


def test_zip64_stored_members_and_data_folders(project, index, new_catalog, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    wheel = project.publish("kit==1.0", {"kit-1.0.data/purelib/kit/__init__.py": "x = 'long enough'\n"})
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("kit/stored.py", "y = 'long enough'\n", zipfile.ZIP_STORED)
    index.add(wheel)
    opened = open_kit(new_catalog())
    assert [opened.read(f"kit/{name}.py")[:1] for name in ("__init__", "stored")] == [b"x", b"y"]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["kit/__init__.py", "six.py", "kit-1.0.dist-info/RECORD", "kit.libs/a.so"], ("kit", "six")),
        (["_fast.cpython-311-x86_64-linux-gnu.so", "win.cp311-win_amd64.pyd"], ("_fast", "win")),
        (["cloud/storage/client.py", "docs/index.txt", "only.pyi", "kit-stubs/a.pyi", "a.pth"], ("cloud",)),
        (["fonts/serif.ttf"], ("fonts",)),
    ],
)
def test_top_level_names(paths, names):
    assert top_level_names("kit", paths) == names


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), min_size=1, max_size=4), st.integers(0, 30))
def test_a_mangled_wheel_gives_true_bytes_or_a_named_error(tmp_path_factory, changes, cut):
    wheel = build_wheel("kit==1.0", OLD, tmp_path_factory.getbasetemp() / "mangled")
    with zipfile.ZipFile(wheel) as archive:
        true = {archive.read(name) for name in archive.namelist()}
    data = bytearray(wheel.read_bytes())
    for position, value in changes:
        data[position % len(data)] = value
    wheel.write_bytes(data[: len(data) - (cut if cut > 25 else 0)])
    file = LocalFile(str(wheel))
    try:
        directory = read_directory(file, None)
        members = [member for member in map(directory.member, directory.sizes) if member.method in (0, 8, 12)]
        assert {unpack(member, file.read(*member.block)) for member in filter(is_within_limit, members)} <= true
    except MalformedError:
        pass
