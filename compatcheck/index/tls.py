"""The certificate authorities that are trusted, and the client's own certificate."""

import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from compatcheck.index.config import IndexConfig
from compatcheck.support.errors import CompatcheckError


def tls_context(config: IndexConfig, verify: bool) -> ssl.SSLContext:
    """OpenSSL's variables replace the system's authorities. pip's `cert` adds to them, as it does in pip."""
    folders = filter(os.path.isdir, os.environ.get("SSL_CERT_DIR", "").split(os.pathsep))
    replacements = [path for path in (os.environ.get("SSL_CERT_FILE"), *folders) if path]
    if verify and replacements:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = httpx2.create_ssl_context(verify=verify, trust_env=False)
    for path in dict.fromkeys(filter(None, (config.ca_bundle, *replacements))) if verify else ():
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
