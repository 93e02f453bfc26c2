"""The commands that were parsed from each file, kept between runs: a repository may have hundreds of scripts."""

import hashlib
from collections.abc import Callable

from compatcheck.cache.keys import code_key
from compatcheck.cache.store import Store
from compatcheck.pins.commands.model import InstallCommand
from compatcheck.support import codec

_KIND = "install-commands"


class CommandCache:
    """One cache entry for a whole root. With no folder, nothing is kept."""

    def __init__(self, folder: str = "", root: str = "") -> None:
        self._folder, self._root = folder, root
        self._stored: dict[str, list[InstallCommand]] | None = None
        self._used: dict[str, list[InstallCommand]] = {}

    def get(self, parser: str, text: str, parse: Callable[[], list[InstallCommand]]) -> list[InstallCommand]:
        if self._stored is None:
            self._stored = self._load()
        key = hashlib.sha256(f"{parser}\n{text}".encode(errors="surrogatepass")).hexdigest()[:32]
        self._used[key] = self._stored[key] if key in self._stored else parse()
        return self._used[key]

    def save(self) -> None:
        if self._folder and self._used.keys() - (self._stored or {}).keys():
            with Store(self._folder, quiet=True) as store:
                store.put(_KIND, codec.digest(self._root, code_key()), codec.dumps(self._used))

    def _load(self) -> dict[str, list[InstallCommand]]:
        if not self._folder:
            return {}
        with Store(self._folder, quiet=True) as store:
            stored = store.get(_KIND, codec.digest(self._root, code_key()))
        return codec.loads(dict[str, list[InstallCommand]], stored) if stored else {}
