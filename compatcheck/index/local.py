"""Identifies files on disk by their content, so that a rebuilt wheel is noticed and a fresh checkout is not."""

import hashlib
import json
import os

from compatcheck.cache.observations import observed
from compatcheck.cache.stamps import stamp_of
from compatcheck.cache.store import Store

DIRECTORY_LIMIT = 32 << 20
_END_RECORD = b"PK\5\6"
_END_BYTES = 22 + 0xFFFF  # the end record of a zip, with the longest comment
_ZIP64_BYTES = 76  # the records that may stand between it and the directory
_KIND = "wheel-digests"


def wheel_digest(path: str) -> str:
    """A digest of a zip's directory, which has each member's name, size and CRC. Empty if it can't be read.

    A compressed tar file ends with a checksum of its content, so its end is used instead.
    """
    if not os.path.isfile(observed(path)):
        return ""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            file.seek(max(0, size - _END_BYTES))
            _, is_zip, record = file.read().rpartition(_END_RECORD)
            directory = min(int.from_bytes(record[8:12], "little"), DIRECTORY_LIMIT) if is_zip else 0
            file.seek(max(0, size - len(record) - len(_END_RECORD) - _ZIP64_BYTES - directory))
            return hashlib.sha256(b"%d:%b" % (size, file.read())).hexdigest()[:40]
    except OSError:
        return ""


def find_links_digests(place: str, cache_dir: str | None) -> dict[str, str]:
    """The distributions and pages in a folder, or a single file, each with what stands for its content."""
    try:
        paths = [os.path.join(place, name) for name in sorted(os.listdir(observed(place)))]
    except OSError:
        paths = [place]
    wheels = [observed(path) for path in paths if path.endswith((".whl", ".gz", ".zip", ".bz2", ".tgz", ".xz", ".tar"))]
    # A page may link to anything, so what rests on one is never reused.
    names = dict.fromkeys((path for path in paths if path.endswith((".html", ".htm"))), "")
    if not (wheels and cache_dir):
        return names | {path: wheel_digest(path) for path in wheels}
    with Store(cache_dir, quiet=True) as store:
        return names | _remembered(wheels, place, store)


def _remembered(wheels: list[str], key: str, store: Store) -> dict[str, str]:
    """A large folder has many megabytes of directories, too much to read on every run."""
    known = json.loads(store.get(_KIND, key) or b"{}")
    digests, remembered = {}, {}
    for path in wheels:
        stamp, (old_stamp, digest) = stamp_of(path), known.get(path, ("", ""))
        digests[path] = digest if stamp and stamp == old_stamp else wheel_digest(path)
        if stamp and digests[path]:
            remembered[path] = [stamp, digests[path]]
    if remembered != known:
        store.put(_KIND, key, json.dumps(remembered).encode())
    return digests
