"""The store never raises, and never returns other bytes than it was given."""

import os
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from compatcheck.cache import database
from compatcheck.cache.store import Store, clean
from tests.support.kit import noise

ITEMS = {str(number): noise(3000, number) for number in range(60)}
WRITER = """
import itertools, sys
from compatcheck.cache.store import Store
store = Store(sys.argv[1])
for number in itertools.count():
    store.put_many("pair", {"a": b"%d" % number * 9000, "b": b"%d" % number * 9000})
    print(flush=True)
"""


@pytest.fixture
def folder(tmp_path):
    with Store(str(tmp_path)) as store:
        store.put_many("kind", ITEMS)
    return tmp_path


def read_all(folder):
    with Store(str(folder)) as store:
        return store.get_many("kind", ITEMS)


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def test_values_come_back_by_kind_and_key(folder, capsys):
    with Store(str(folder)) as store:
        store.put("other", "1", b"")
        assert (store.get("other", "1"), store.get("other", "2")) == (b"", None)
        assert store.get_many("kind", map(str, range(2000))) == ITEMS
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("seed", range(40))
def test_damage_costs_entries_and_never_truth(folder, seed):
    chance, path = random.Random(seed), folder / database.FILE_NAME
    data = bytearray(path.read_bytes())
    for _ in range(chance.choice([1, 5, 200])):
        data[chance.randrange(chance.choice([100, 4096, 16384, len(data)]))] = chance.randrange(256)
    path.write_bytes(data[: chance.choice([len(data), len(data), chance.randrange(len(data))])])
    assert read_all(folder).items() <= ITEMS.items()
    for _ in range(2):  # damage may first come to light in the middle of a run
        with Store(str(folder)) as store:
            store.put_many("kind", ITEMS)
            store.get_many("kind", ITEMS)
    assert read_all(folder) == ITEMS


def test_a_kill_leaves_whole_writes(tmp_path):
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE) as writer:
        for _ in range(200):
            writer.stdout.readline()
        writer.kill()
    with Store(str(tmp_path)) as store:
        pair = store.get_many("pair", "ab")
    assert pair["a"] == pair["b"]


def test_many_stores_start_on_one_empty_folder(tmp_path, capsys):
    def write(key):
        with Store(str(tmp_path)) as store:
            store.put("kind", key, ITEMS[key])

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(write, ITEMS))
    assert read_all(tmp_path) == ITEMS
    assert capsys.readouterr().err == ""


def test_a_folder_that_cannot_be_made_costs_one_warning(tmp_path, capsys):
    (tmp_path / "file").write_text("")
    with Store(str(tmp_path / "file/cache")) as store:
        store.put("kind", "1", b"x")
        assert store.get("kind", "1") is None
    assert capsys.readouterr().err.count("warning") == 1


def test_past_its_bound_it_drops_what_went_unused_for_longest(folder, monkeypatch):
    later = database.today() + 5
    monkeypatch.setattr(database, "today", lambda: later)
    with Store(str(folder), size_limit=150_000) as store:
        store.get("kind", "0")
        store.put("kind", "new", b"x")
    assert size_of(folder) <= 150_000
    assert {"0", "59"} <= read_all(folder).keys()
    assert "1" not in read_all(folder)


def test_another_versions_file_is_left_alone_until_it_is_abandoned(folder):
    recent, abandoned = folder / "compatcheck-98.sqlite3", folder / "compatcheck-99.sqlite3"
    for path in (recent, abandoned):
        path.write_bytes(b"another layout")
    os.utime(abandoned, (0, 0))
    with Store(str(folder)) as store:
        store.put("kind", "new", b"x")
    assert (recent.exists(), abandoned.exists()) == (True, False)


def test_clean_removes_only_what_is_ours(folder):
    (folder / "notes.sqlite3").write_text("mine")
    clean(str(folder))
    assert [path.name for path in folder.iterdir()] == ["notes.sqlite3"]
