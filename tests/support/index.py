"""A simple index on loopback that counts what it sends, and misbehaves on request."""

import base64
import hashlib
import html
import json
import re
import ssl
import threading
import time
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

JSON_PAGE = "application/vnd.pypi.simple.v1+json"
PIECE = 32 * 1024


@dataclass
class Served:
    """One file of the index."""

    path: Path
    sha256: str
    metadata: bytes | None
    yanked: bool
    uploaded: str | None

    @property
    def project(self):
        stem = re.split(r"-(?=\d)", self.path.name)[0]
        return re.sub(r"[-_.]+", "-", stem).lower()

    @property
    def requires_python(self):
        found = re.search(rb"^Requires-Python: *(.+?)\r?$", self.metadata or b"", re.MULTILINE)
        return found[1].decode() if found else None


@dataclass
class LoopbackIndex:
    """Use it in a `with`. Each field is a habit, which a test may also change between runs."""

    latency: float = 0.0  # seconds before each answer
    bandwidth: float | None = None  # bytes a second, shared by all connections
    html_only: bool = False
    metadata_files: bool = True
    hashes: bool = True
    ranges: bool = True
    longest_range: int | None = None  # longer ones are answered with only this many bytes
    login: str | None = None  # the `user:password` that every request must carry
    status: int | None = None  # the answer to everything
    refused: str | None = None  # a request whose path holds this gets a 403
    hiccups: list[int] = field(default_factory=list)  # the answers to the next few requests
    retry_after: str | None = None
    cut_bodies: int = 0  # how many of the next wheel bodies stop half way
    stall: bool = False  # a wheel's body never comes
    trickle: bool = False  # a wheel's body comes a byte at a time
    files_at: "LoopbackIndex | None" = None  # requests for files are redirected there
    pages: dict[str, tuple[str, bytes]] = field(default_factory=dict)  # path to content type and body, sent as is
    tls: ssl.SSLContext | None = None  # set before the `with`

    def __post_init__(self):
        self.files: dict[str, Served] = {}
        self.requests: list[str] = []
        self.logins_seen: set[str] = set()
        self.bytes_sent = 0
        self._lock = threading.Lock()
        self._link_busy_until = 0.0
        self._stopped = threading.Event()

    def __enter__(self):
        self._server = _Server(self)
        self.origin = f"{'https' if self.tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/simple/"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        if not self._stopped.is_set():
            self._stopped.set()
            self._server.shutdown()
            self._server.server_close()

    def add(self, path: Path, *, yanked: bool = False, uploaded: str | None = None) -> Served:
        """Serve a wheel or an sdist. `uploaded` is a time such as 2026-01-31T12:00:00Z."""
        with path.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        self.files[path.name] = Served(path, sha256, _metadata_of(path), yanked, uploaded)
        return self.files[path.name]


def _metadata_of(path):
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            if name.endswith(".dist-info/METADATA") and name.count("/") == 1:
                return archive.read(name)
    return None


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, index):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.index = index
        if index.tls:
            self.socket = index.tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    @property
    def index(self):
        return self.server.index

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(OSError):  # a client may hang up at any time
            super().handle()

    def do_GET(self):
        index, path = self.index, unquote(urlsplit(self.path).path)
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        with index._lock:
            index.requests.append(path)
            index.logins_seen |= {login} - {""}
            refusal = index.hiccups.pop(0) if index.hiccups else index.status
            refusal = 403 if index.refused and index.refused in path else refusal
        time.sleep(index.latency)
        if index.login not in (None, login):
            self.answer(401, headers={"WWW-Authenticate": "Basic"})
        elif refusal:
            self.answer(refusal, headers={"Retry-After": index.retry_after} if index.retry_after else {})
        else:
            self.route(path)

    do_HEAD = do_GET  # noqa: N815

    def route(self, path):
        index, name = self.index, path.rstrip("/").rpartition("/")[2]
        served = index.files.get(name.removesuffix(".metadata"))
        if path in index.pages:
            self.answer(200, index.pages[path][1], {"Content-Type": index.pages[path][0]})
        elif path.startswith("/simple/"):
            self.send_page([file for file in index.files.values() if file.project == name])
        elif index.files_at:
            self.answer(302, headers={"Location": f"{index.files_at.origin}/files/{quote(name)}"})
        elif served and name == served.path.name:
            self.send_file(served.path)
        elif served and served.metadata and index.metadata_files:
            self.answer(200, served.metadata)
        else:
            self.answer(404)

    def send_page(self, files):
        entries = [self.entry(file) for file in files]
        if not entries:
            self.answer(404)
        elif JSON_PAGE in self.headers.get("Accept", "") and not self.index.html_only:
            page = {"meta": {"api-version": "1.1"}, "name": files[0].project, "files": entries}
            self.answer(200, json.dumps(page).encode(), {"Content-Type": JSON_PAGE})
        else:
            self.answer(200, "\n".join(map(_anchor, entries)).encode(), {"Content-Type": "text/html"})

    def entry(self, file):
        entry = {
            "filename": file.path.name,
            "url": f"/files/{quote(file.path.name)}",
            "hashes": {"sha256": file.sha256} if self.index.hashes else {},
            "size": file.path.stat().st_size,
            "requires-python": file.requires_python,
            "core-metadata": bool(file.metadata and self.index.metadata_files),
            "yanked": file.yanked,
            "upload-time": file.uploaded,
        }
        return {key: value for key, value in entry.items() if value is not None}

    def send_file(self, path):
        index, size = self.index, path.stat().st_size
        wanted = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", "")) if index.ranges else None
        span = _span(*wanted.groups(), size)[: index.longest_range] if wanted else range(size)
        if wanted and not span:
            return self.answer(416, headers={"Content-Range": f"bytes */{size}"})
        headers = {"Accept-Ranges": "bytes"} if index.ranges else {}
        if wanted:
            headers["Content-Range"] = f"bytes {span[0]}-{span[-1]}/{size}"
        with path.open("rb") as stream:
            stream.seek(span.start)
            body = stream.read(len(span))
        self.begin(206 if wanted else 200, len(body), headers)
        return self.send_file_body(body)

    def send_file_body(self, body):
        index = self.index
        with index._lock:
            cut = index.cut_bodies > 0
            index.cut_bodies -= cut
        self.close_connection |= cut or index.stall or index.trickle
        if index.stall:
            index._stopped.wait()
        elif index.trickle:
            for position in range(len(body)):
                if not index._stopped.wait(0.05):
                    self.send(body[position : position + 1])
        else:
            self.send(body[: len(body) // 2] if cut else body)

    def answer(self, status, body=b"", headers=None):
        self.begin(status, len(body), headers or {})
        self.send(body)

    def begin(self, status, length, headers):
        if self.index._stopped.is_set():  # a kept-alive connection outlives the listening socket
            raise ConnectionAbortedError
        self.send_response(status)
        for name, value in (headers | {"Content-Length": length}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def send(self, body):
        index = self.index
        for start in range(0, len(body) if self.command == "GET" else 0, PIECE):
            piece = body[start : start + PIECE]
            with index._lock:
                index.bytes_sent += len(piece)
                # The slack keeps an overslept wait from slowing the link.
                index._link_busy_until = max(index._link_busy_until, time.monotonic() - 0.005)
                index._link_busy_until += len(piece) / index.bandwidth if index.bandwidth else 0
                wait = index._link_busy_until - time.monotonic()
            if wait > 0:
                time.sleep(wait)
            self.wfile.write(piece)


def _span(first, last, size):
    if not first:
        return range(size)[-int(last) :]
    return range(size)[int(first) : int(last) + 1 if last else None]


def _anchor(entry):
    fragment = "".join(f"#{name}={value}" for name, value in entry["hashes"].items())
    attributes = [f'href="{entry["url"]}{fragment}"']
    attributes += ["data-yanked"] if entry["yanked"] else []
    attributes += ['data-core-metadata="true"'] if entry["core-metadata"] else []
    attributes += [
        f'data-{key}="{html.escape(entry[key])}"' for key in ("requires-python", "upload-time") if key in entry
    ]
    return f"<a {' '.join(attributes)}>{entry['filename']}</a><br>"
