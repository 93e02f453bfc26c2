"""A token for the state of all stored index pages, so that whole results can be cached against it."""

import os
import time

from compatcheck.cache.store import Store

PAGES = "pages/1"
_TOKEN = "generation"


def page_generation(store: Store) -> str:
    """Changes whenever a stored page's content does. Read it after a run, to store that run's result under it."""
    token = store.get(PAGES, _TOKEN)
    if token is None:
        token = _new_token()
        store.put(PAGES, _TOKEN, token)
    return token.decode()


def put_page(store: Store, key: str, value: bytes, *, changed: bool) -> None:
    """In one write, so that a kill can't leave a new page beside the old token."""
    store.put_many(PAGES, {key: value, _TOKEN: _new_token()} if changed else {key: value})


def doubt_pages(store: Store, name: str) -> None:
    """Make the stored pages of `name` stale, since a file that they list was gone or had changed."""
    put_page(store, f"doubted/{name}", str(time.time()).encode(), changed=True)


def doubted_since(store: Store, name: str) -> float:
    return float(store.get(PAGES, f"doubted/{name}") or 0)


def _new_token() -> bytes:
    return os.urandom(12).hex().encode()
