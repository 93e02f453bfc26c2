"""A digest of each source file's content, without reading the files that haven't changed."""

import hashlib
import json
import os
from collections.abc import Iterable

from compatcheck.cache.stamps import stamp_of
from compatcheck.cache.store import Store
from compatcheck.source.content import UnreadableSourceError, read_content
from compatcheck.support.walk import SOURCE_SUFFIXES

_KIND = "source-digests"


def source_digests(root: str, files: Iterable[str], store: Store) -> dict[str, str]:
    key = os.path.abspath(root)
    known = json.loads(store.get(_KIND, key) or b"{}")
    digests, remembered = {}, {}
    for path in files:
        if not path.endswith(SOURCE_SUFFIXES):
            continue
        stamp = stamp_of(f"{root}/{path}")
        old_stamp, digest = known.get(path, ("", ""))
        try:
            digests[path] = digest if stamp and stamp == old_stamp else content_digest(path, read_content(root, path))
        except UnreadableSourceError as error:
            digests[path] = f"unreadable: {error.reason}"
            continue
        if stamp:
            remembered[path] = [stamp, digests[path]]
    if remembered != known:
        store.put(_KIND, key, json.dumps(remembered).encode())
    return digests


def content_digest(path: str, content: bytes) -> str:
    """The suffix counts, since the same bytes are read in another way as a notebook."""
    return hashlib.sha256(content).hexdigest()[:32] + os.path.splitext(path)[1]
