"""Logins, proxies and certificates, each on servers that the test starts."""

import base64
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import pytest
import trustme

from compatcheck.index.addresses import shown
from compatcheck.support.errors import CompatcheckError
from tests.support.index import LoopbackIndex
from tests.support.kit import APP, OLD, THE_BUG, assert_refused, bulky

LOGIN = "robot:s3cret/t@ken"
IN_A_URL = "robot:s3cret%2Ft%40ken"
KEYRING = """
from keyring.backend import KeyringBackend

class Ring(KeyringBackend):
    priority = 1
    def get_password(self, service, username):
        return "s3cret/t@ken" if username == "robot" else None
    def set_password(self, service, username, password): ...
"""


def with_login(url, login=IN_A_URL):
    return url.replace("//", f"//{login}@", 1)


def read_kit(catalog):
    return catalog.open(catalog.releases("kit").releases[0]).read("kit/__init__.py").decode()


def test_a_login_in_the_url_is_never_printed_or_stored(project, index):
    project.write(APP).publish("kit==1.0", bulky(OLD))
    index.login, index.status = LOGIN, 403
    refused = project.check("--index-url", with_login(index.url))
    index.status = None
    run = project.check("--index-url", with_login(index.url))
    assert_refused(refused, "403")
    assert run.places == THE_BUG
    kept = "".join(path.read_text("latin-1") for path in project.cache.iterdir())
    for secret in ("s3cret", base64.b64encode(LOGIN.encode()).decode()):
        assert secret not in kept + refused.stderr + run.stdout + run.stderr


def test_a_direct_url_keeps_its_login_when_the_install_comes_from_the_cache(project, index):
    wheel = project.publish("kit==1.0", bulky({"kit/late.py": "", "kit/gap.bin": bulky({})["kit/first.bin"], **OLD}))
    index.login = LOGIN
    project.write(APP | {"requirements.txt": f"kit @ {with_login(index.origin)}/files/{wheel.name}\n"})
    assert project.check().places == THE_BUG
    assert project.write({"app.py": "from kit.late import launch\n"}).check().places == THE_BUG


def test_a_login_does_not_follow_a_redirect_to_another_server(project, index, new_catalog):
    with LoopbackIndex() as storage:
        storage.add(project.publish("kit==1.0", bulky(OLD)))
        index.login, index.files_at = LOGIN, storage
        assert "start" in read_kit(new_catalog(index_url=with_login(index.url)))
        assert storage.requests
        assert storage.logins_seen == set()


def test_a_login_does_not_follow_a_link_to_another_server(project, index, new_catalog):
    with LoopbackIndex() as storage:
        name = storage.add(project.publish("kit==1.0", OLD)).path.name
        index.pages["/simple/kit/"] = ("text/html", f'<a href="{storage.origin}/files/{name}">x</a>'.encode())
        assert "start" in read_kit(new_catalog(index_url=with_login(index.url)))
        assert (index.logins_seen, storage.logins_seen) == ({LOGIN}, set())


def test_a_login_from_netrc(project, index, new_catalog):
    project.publish("kit==1.0", OLD)
    index.login = LOGIN
    (project.home / ".netrc").write_text("machine 127.0.0.1 login robot password s3cret/t@ken\n")
    assert "start" in read_kit(new_catalog())


def test_a_login_from_the_keyring(project, index):
    project.write(APP).publish("kit==1.0", OLD)
    index.login = LOGIN
    (project.home / "ring.py").write_text(KEYRING)
    variables = {"PYTHONPATH": str(project.home), "PYTHON_KEYRING_BACKEND": "ring.Ring"}
    assert project.check("--index-url", with_login(index.url, "robot"), env=variables).places == THE_BUG


def test_an_expired_signed_link_is_looked_up_again(project, index, new_catalog):
    name = project.publish("kit==1.0", OLD).name
    index.pages["/simple/kit/"] = ("text/html", f'<a href="/files/{name}?signature=old">x</a>'.encode())
    (release,) = new_catalog().releases("kit").releases
    index.hiccups = [403]
    assert new_catalog().top_levels(release) == ("kit",)
    assert index.requests.count("/simple/kit/") == 2


@pytest.mark.parametrize(
    "url",
    [
        "https://robot:s3cret@example.test/simple/",
        "https://robot:s3@cret@example.test/simple/",
        "https://robot:s3/cret@example.test/simple/",
        "https://robot:s3#cret@example.test/simple/",
        "https://example.test/simple/?token=s3cret",
    ],
)
def test_an_address_is_shown_without_its_secret(url):
    assert shown(url) == "https://example.test/simple/"


@pytest.fixture
def secure(project, tmp_path):
    """An index behind TLS, and the file of its certificate authority."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with LoopbackIndex(tls=context) as server:
        server.add(project.write(APP).publish("kit==1.0", OLD))
        yield server, str(tmp_path / "ca.pem")


def test_an_unknown_authority_is_refused_unless_the_host_is_trusted(secure, new_catalog):
    server, _ = secure
    with pytest.raises(CompatcheckError, match="SSL_CERT_FILE"):
        new_catalog(index_url=server.url).releases("kit")
    assert "start" in read_kit(new_catalog(index_url=server.url, trusted_hosts=("127.0.0.1",)))


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "PIP_CERT"])
def test_a_custom_authority(project, secure, variable):
    server, authority = secure
    assert project.check("--index-url", server.url, env={variable: authority}).places == THE_BUG


def test_a_client_certificate(project, tmp_path, new_catalog):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.issue_cert("robot.example.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "robot.pem")
    with LoopbackIndex(tls=context) as server:
        server.add(project.publish("kit==1.0", OLD))
        options = {"index_url": server.url, "trusted_hosts": ("127.0.0.1",), "retries": 0}
        with pytest.raises(CompatcheckError, match=server.origin):
            new_catalog(**options).releases("kit")
        assert "start" in read_kit(new_catalog(**options, client_cert=str(tmp_path / "robot.pem")))


@contextmanager
def proxy_to(server):
    """A CONNECT proxy that leads to `server` alone. Yields its URL and the request lines that it saw."""
    seen = []

    def relay(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Tunnel(socketserver.BaseRequestHandler):
        def handle(self):
            seen.append(self.request.recv(65536).decode().splitlines()[0])
            with socket.create_connection(("127.0.0.1", int(server.origin.rpartition(":")[2]))) as upstream:
                self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                threading.Thread(target=relay, args=(upstream, self.request), daemon=True).start()
                relay(self.request, upstream)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}", seen
        finally:
            proxy.shutdown()


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "PIP_PROXY"])
def test_a_proxy(project, secure, variable):
    server, authority = secure
    with proxy_to(server) as (proxy, seen):
        assert project.check("--index-url", server.url, env={variable: proxy, "PIP_CERT": authority}).places == THE_BUG
    assert seen[0].startswith("CONNECT 127.0.0.1:")


def test_a_real_index(project):
    project.write(APP).publish("kit==1.0", bulky(OLD))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "pypiserver", "run", "-i", "127.0.0.1", "-p", str(port), "--disable-fallback"]
    with subprocess.Popen([*command, project.wheels], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not is_listening(port):
                time.sleep(0.05)
            assert project.check("--index-url", f"http://127.0.0.1:{port}/simple").places == THE_BUG
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
