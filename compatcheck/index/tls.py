"""Whose certificates are trusted, and which one we show."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from compatcheck.index.config import IndexConfig
from compatcheck.support.errors import CompatcheckError


def tls_context(config: IndexConfig, verify: bool) -> ssl.SSLContext:
    """pip and uv are told of an authority in different ways, so all that are named count. With none, the system's."""
    folders = filter(os.path.isdir, os.environ.get("SSL_CERT_DIR", "").split(os.pathsep))
    named = [path for path in (config.ca_bundle, os.environ.get("SSL_CERT_FILE"), *folders) if path]
    if not (verify and named):
        context = httpx2.create_ssl_context(verify=verify, trust_env=False)
    else:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        for path in dict.fromkeys(named):
            with _loading(path):
                context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path, None)))
    if config.client_cert:
        with _loading(config.client_cert):
            context.load_cert_chain(config.client_cert, password="")  # never a prompt
    return context


@contextmanager
def _loading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CompatcheckError(f"can't load the certificates in {path}: {error.strerror}") from None
