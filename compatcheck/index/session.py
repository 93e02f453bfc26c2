"""What all the readers of one catalog share."""

import math
import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeVar

from compatcheck.cache.store import Store
from compatcheck.index.addresses import is_remote, shown
from compatcheck.index.config import IndexConfig
from compatcheck.index.failures import offline_error
from compatcheck.support.jobs import Background, Job
from compatcheck.support.progress import Progress

if TYPE_CHECKING:
    from compatcheck.index.client import Client, Response

T = TypeVar("T")

FRESH_SECONDS = 86_400


class IndexSession:
    """The cache, the network and the threads, and how far this run's answers can be trusted."""

    def __init__(self, config: IndexConfig, store: Store, progress: Progress) -> None:
        self.config, self.store = config, store
        self.background = Background()
        self.notices: set[str] = set()
        self.valid_until = math.inf
        self._progress = progress
        self._lock = threading.Lock()
        self._admitted: dict[str, None] = {}  # in order
        self._with_query: dict[str, str] = {}
        self._connect = Job(self._new_client)
        self._client: Client | None = None
        self._closed = False
        for url in (*config.addresses, *config.logins):
            self.admit(url)

    def admit(self, url: str) -> None:
        """Note the login and the query of an address that the user gave, since stored addresses have neither."""
        with self._lock:
            if is_remote(url) and url not in self._admitted:
                self._admitted[url] = None
                if "?" in url:
                    self._with_query[shown(url)] = url.partition("#")[0]
                if self._client:
                    self._client.credentials.learn(url)

    def get(self, url: str, what: str, headers: Mapping[str, str], read: "Callable[[Response], T]") -> T:
        """`what` names the thing that is fetched, for the progress line and for the error when offline."""
        if self.config.offline or self._closed:
            raise offline_error(what)
        with self._lock:
            if not self._closed:
                self._progress(f"fetching {what}")
        return self._connect.result().get(self._with_query.get(url, url), headers, read)

    def expires(self, moment: float) -> None:
        """Something that this run relied on must be looked at again from `moment` on."""
        with self._lock:
            self.valid_until = min(self.valid_until, moment)

    def close(self) -> None:
        self._closed = True
        self.background.close()
        if self._client:
            self._client.close()

    def _new_client(self) -> "Client":
        from compatcheck.index.client import Client
        from compatcheck.index.credentials import Credentials

        with self._lock:
            self._client = Client(self.config, Credentials(self._admitted, self.config))
            return self._client


def is_fresh(checked: float, now: float) -> bool:
    """A time in the future comes from a clock that was wrong."""
    return -60 < now - checked < FRESH_SECONDS
