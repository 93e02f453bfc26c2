"""Proxies, slow first bytes and certificate authorities."""

import socket
import socketserver
import ssl
import threading
from contextlib import suppress

import pytest
import trustme

from compatcheck.index import tls
from compatcheck.index.config import IndexConfig
from compatcheck.index.credentials import Credentials
from compatcheck.index.proxies import proxy_for
from compatcheck.support.errors import CompatcheckError

APP = {"requirements.txt": "kit==1.0\n", "app.py": "from kit import launch\n"}


@pytest.mark.parametrize(
    ("variables", "proxy"),
    [
        ({"https_proxy": "proxy.example.test:3128", "all_proxy": "socks4://old"}, "http://proxy.example.test:3128"),
        ({"ALL_PROXY": "socks://proxy.example.test"}, "socks5://proxy.example.test"),
        ({"all_proxy": "socks4://old", "no_proxy": "localhost, 127.0.0.0/8"}, None),
        ({"all_proxy": "socks4://old", "NO_PROXY": "127.0.0.1:8443"}, None),
        ({"all_proxy": "socks4://old", "NO_PROXY": "localhost,*"}, None),
        ({"http_proxy": "http://proxy.example.test"}, None),
    ],
)
def test_the_proxy_is_chosen_for_each_url(monkeypatch, variables, proxy):
    monkeypatch.setattr("os.environ", variables)
    assert proxy_for("https://127.0.0.1:8443/simple/", None) == proxy


def test_a_socks_proxy(project):
    project.write(APP).publish("kit==1.0", {"kit.py": ""})
    port, asked = int(project.index.origin.rpartition(":")[2]), []

    class Socks(socketserver.BaseRequestHandler):
        """Leads to the test's index, whatever is asked for."""

        def handle(self):
            self.request.recv(64)
            self.request.sendall(b"\5\0")
            asked.append(int.from_bytes(self.request.recv(64)[-2:]))
            self.request.sendall(b"\5\0\0\1\0\0\0\0\0\0")
            with socket.create_connection(("127.0.0.1", port)) as upstream:
                threading.Thread(target=relay, args=(upstream, self.request), daemon=True).start()
                relay(self.request, upstream)

    def relay(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        run = project.check(env={"ALL_PROXY": f"socks5://127.0.0.1:{proxy.server_address[1]}"})
        proxy.shutdown()
    assert (run.places, set(asked)) == (["app.py:1 missing-import"], {port})


def test_the_first_byte_may_take_longer_than_the_timeout(project, index, new_catalog):
    project.publish("kit==1.0", {"kit.py": ""})
    index.latency = 1.5
    assert new_catalog(timeout=1, retries=0).releases("kit").releases
    with pytest.raises(CompatcheckError, match="timed out"):
        new_catalog(timeout=0.2, retries=0).releases("other")


def test_pips_certificate_adds_to_the_systems(monkeypatch, tmp_path):
    system = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trustme.CA().configure_trust(system)
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setattr("os.environ", {})
    monkeypatch.setattr(tls.httpx2, "create_ssl_context", lambda **_: system)
    assert len(tls.tls_context(IndexConfig(ca_bundle=str(tmp_path / "ca.pem")), verify=True).get_ca_certs()) == 2


def test_a_login_survives_an_upgrade_to_https_and_never_a_downgrade():
    credentials = Credentials(
        ["http://a:b@plain.example.test/simple", "https://a:b@secure.example.test/simple"], IndexConfig()
    )
    assert credentials.header("https://plain.example.test/simple/kit/")
    assert not credentials.header("https://plain.example.test:8443/simple/kit/")
    assert not credentials.header("http://secure.example.test/simple/kit/")
