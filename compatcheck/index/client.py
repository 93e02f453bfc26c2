"""HTTP with logins, redirects, retries and deadlines. Imported only when something has to be fetched."""

import email.utils
import http
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Generic, TypeVar
from urllib.parse import urljoin, urlsplit

import httpx2

from compatcheck.index.addresses import is_remote, shown, without_login
from compatcheck.index.config import IndexConfig
from compatcheck.index.credentials import Credentials, Origin, origin_of
from compatcheck.index.failures import OutageError, RefusalError
from compatcheck.index.proxies import proxy_for
from compatcheck.index.tls import tls_context
from compatcheck.support.errors import CompatcheckError
from compatcheck.support.jobs import THREADS, Memo
from compatcheck.support.variables import restore_values

T = TypeVar("T")

SLOWEST_BYTES_A_SECOND = 1024
LONGEST_RETRY_AFTER = 60
_MOST_REDIRECTS = 10
_MOST_TIMEOUTS = 2
# A proxy that scans a file, or a mirror that first fetches it, is silent at first. So the first attempt waits longer.
_FIRST_BYTE_PERIODS = 3
_FIRST_PAUSE = 0.25
_PASSING_STATUSES = {408, 425, 429, 500, 502, 503, 504, *range(520, 528)}
_LOGIN_ADVICE = "; give a login in the index's URL, in netrc or in the keyring"
_ADVICE = {401: _LOGIN_ADVICE, 403: _LOGIN_ADVICE, 407: "; give a login in the proxy's URL"}


class Response:
    """A successful answer whose body is still to be read."""

    def __init__(self, response: httpx2.Response, count: Callable[[int], None]) -> None:
        self.status, self.headers, self.url = response.status_code, response.headers, str(response.url)
        self._response, self._count = response, count

    def pieces(self, limit: int) -> Iterator[bytes]:
        total = 0
        for piece in self._response.iter_bytes():
            self._count(len(piece))
            total += len(piece)
            if total > limit:
                raise RefusalError(f"{shown(self.url)} sent more than the limit of {limit:,} bytes")
            yield piece

    def body(self, limit: int) -> bytes:
        return b"".join(self.pieces(limit))


class _PassingError(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, cause: str, *, pause: float = 0.0, no_answer: bool = False, timed_out: bool = False) -> None:
        super().__init__(cause)
        self.pause, self.no_answer, self.timed_out = pause, no_answer or timed_out, timed_out


class Client:
    """Safe to share between threads."""

    def __init__(self, config: IndexConfig, credentials: Credentials) -> None:
        self._config, self.credentials = config, credentials
        self._pools: Memo[httpx2.Client] = Memo()
        self._opened: list[httpx2.Client] = []
        self._silent: dict[Origin, str] = {}  # so that each page of a dead index doesn't wait for it again
        self._closed = threading.Event()

    def get(self, url: str, headers: Mapping[str, str], read: Callable[[Response], T]) -> T:
        """What `read` makes of the answer. It is called again if the body breaks off."""
        origin, timeouts, attempt = _checked_origin(url), 0, 0
        while not (cause := self._silent.get(origin)) and not self._closed.is_set():
            try:
                request = _Attempt(lambda count: self._fetch(url, headers, read, count))
                return request.watch(self._config.timeout, 1 if timeouts else _FIRST_BYTE_PERIODS)
            except _PassingError as error:
                timeouts, cause = timeouts + error.timed_out, str(error)
                if attempt >= self._config.retries or timeouts >= _MOST_TIMEOUTS or error.pause > LONGEST_RETRY_AFTER:
                    if error.no_answer:
                        self._silent[origin] = cause
                    break
                self._closed.wait(max(error.pause, _FIRST_PAUSE * 2 ** min(attempt, 4)))
                attempt += 1
        raise OutageError(f"can't fetch {shown(url)}: {cause or 'the run has ended'}")

    def close(self) -> None:
        self._closed.set()
        for pool in self._opened:
            with suppress(Exception):  # other threads may be in the middle of a request
                pool.close()

    def _fetch(
        self, url: str, headers: Mapping[str, str], read: Callable[[Response], T], count: Callable[[int], None]
    ) -> T:
        try:
            response = self._follow(url, headers)
            try:
                _check_status(url, response)
                return read(Response(response, count))
            finally:
                response.close()
        except httpx2.TimeoutException:
            raise _timed_out(self._config.timeout) from None
        except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, UnicodeError):
            raise RefusalError(f"can't fetch {shown(url)}: it is not a valid address, or leads to none") from None
        except (httpx2.RequestError, ssl.SSLError) as error:
            if "certificate" in str(error).lower():
                advice = "name its authority's certificate in SSL_CERT_FILE or PIP_CERT"
                raise RefusalError(f"can't trust {shown(url)}: {error}; {advice}") from None
            cause = f"the proxy said {error}" if isinstance(error, httpx2.ProxyError) else str(error)
            raise _PassingError(
                cause or "the connection broke", no_answer=isinstance(error, httpx2.ConnectError)
            ) from None

    def _follow(self, url: str, headers: Mapping[str, str]) -> httpx2.Response:
        """Redirects are followed here, so that each host gets its own login and no other."""
        # Storage buckets read a bare `+` as a space, so pip escapes it too.
        folder, slash, name = (path := url.partition("?")[0]).rpartition("/")
        address = f"{folder}{slash}{name.replace('+', '%2B')}{url.removeprefix(path)}"
        for _ in range(_MOST_REDIRECTS):
            response = self._send(address, headers)
            if not response.has_redirect_location:
                return response
            _discard(response)
            address = urljoin(without_login(address), response.headers["Location"])
            _checked_origin(address)
        raise RefusalError(f"{shown(url)} redirects more than {_MOST_REDIRECTS} times")

    def _send(self, url: str, headers: Mapping[str, str]) -> httpx2.Response:
        if without_login(url) != url:
            self.credentials.learn(url)
        url = without_login(url)
        route = self._needs_verifying(url), proxy_for(url, self._config.proxy)
        pool, login = self._pools.get(route, lambda: self._open_pool(*route)), self.credentials.header(url)
        address = restore_values(url)
        response = pool.send(pool.build_request("GET", address, headers={**headers, **login}), stream=True)
        if response.status_code == 401:
            _discard(response)
            self.credentials.ask_keyring(url)
            if (other := self.credentials.header(url)) != login:
                return pool.send(pool.build_request("GET", address, headers={**headers, **other}), stream=True)
        return response

    def _needs_verifying(self, url: str) -> bool:
        """Plain HTTP has no certificate, so it is spared the time that loading the authorities takes."""
        parts = urlsplit(url)
        hosts = {host.rpartition("://")[2].rstrip("/").lower() for host in self._config.trusted_hosts}
        return parts.scheme != "http" and hosts.isdisjoint({parts.hostname, parts.netloc.lower()})

    def _open_pool(self, verify: bool, proxy: str | None) -> httpx2.Client:
        config = self._config
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=THREADS + 1)
        context = tls_context(config, verify)
        try:
            pool = httpx2.Client(
                verify=context,
                proxy=proxy,
                timeout=httpx2.Timeout(config.timeout, read=config.timeout * _FIRST_BYTE_PERIODS),
                trust_env=False,
                limits=limits,
                headers={"User-Agent": "compatcheck"},
            )
        except (ValueError, ImportError, httpx2.InvalidURL):
            raise CompatcheckError("can't use the proxy that is set: give an http, https or socks5 address") from None
        self._opened.append(pool)
        return pool


class _Attempt(Generic[T]):
    """One request on a thread of its own: a socket's timeout doesn't catch a server that sends a byte now and then."""

    def __init__(self, work: Callable[[Callable[[int], None]], T]) -> None:
        self._work = work
        self._outcome: tuple[T] | Exception | None = None
        self._received = 0
        self._abandoned = False

    def watch(self, timeout: float, first_byte_periods: int) -> T:
        thread = threading.Thread(target=self._run, name="compatcheck-request", daemon=True)
        thread.start()
        while self._outcome is None:
            before = self._received
            thread.join(timeout)
            first_byte_periods -= 1
            if not before and (self._received or first_byte_periods > 0):
                continue
            if self._outcome is None and self._received - before < SLOWEST_BYTES_A_SECOND * timeout:
                self._abandoned = True
                raise _timed_out(timeout)
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome[0]

    def _run(self) -> None:
        try:
            self._outcome = (self._work(self._count),)
        except Exception as error:
            self._outcome = error

    def _count(self, size: int) -> None:
        if self._abandoned:
            raise TimeoutError
        self._received += size


def _timed_out(seconds: float) -> _PassingError:
    cause = f"timed out, with next to nothing sent in {seconds:g} s (PIP_TIMEOUT or UV_HTTP_TIMEOUT allows longer)"
    return _PassingError(cause, timed_out=True)


def _checked_origin(url: str) -> Origin:
    with suppress(ValueError):
        if is_remote(url) and (origin := origin_of(url))[1]:
            return origin
    raise RefusalError(f"can't fetch {shown(url)}: it is not a valid http or https address")


def _discard(response: httpx2.Response) -> None:
    """Reading a short body to its end keeps the connection for the next request."""
    length = response.headers.get("Content-Length", "")
    if length.isdecimal() and len(length) < 5:
        response.read()
    response.close()


def _check_status(url: str, response: httpx2.Response) -> None:
    status = response.status_code
    if status in (200, 203, 206):
        return
    _discard(response)
    phrase = next((known.phrase for known in http.HTTPStatus if known == status), "")
    said = f"HTTP {status} {phrase}".strip()
    if status not in _PASSING_STATUSES:
        raise RefusalError(f"{shown(url)} answered {said}{_ADVICE.get(status, '')}", status)
    pause = _retry_after(response.headers.get("Retry-After", ""))
    raise _PassingError(f"{said}, retry after {pause:.0f} s" if pause else said, pause=pause)


def _retry_after(value: str) -> float:
    if value.strip().isdecimal():
        return float(value)
    try:
        return max(0.0, email.utils.parsedate_to_datetime(value).timestamp() - time.time())
    except (ValueError, OverflowError):
        return 0.0
