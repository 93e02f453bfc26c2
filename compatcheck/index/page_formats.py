"""Index pages to links: JSON (PEP 691) and HTML (PEP 503), with yanks, metadata files, sizes and upload times."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urljoin

from compatcheck.index.addresses import is_remote
from compatcheck.index.failures import MalformedError
from compatcheck.index.links import FileLink

ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.1, text/html; q=0.01"


def parse_page(content: bytes, content_type: str, url: str) -> list[FileLink]:
    """A remote page never leads to a local file."""
    kind = content_type.partition(";")[0].strip().lower()
    try:
        if kind.endswith("json"):
            links = list(_json_links(json.loads(content), url))
        elif kind.endswith("html"):
            links = list(_html_links(content.decode(errors="replace"), url))
        else:
            raise MalformedError(f"its type is {kind or 'not given'}, and not HTML or JSON")
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError, RecursionError):
        raise MalformedError(f"its {'JSON' if kind.endswith('json') else 'HTML'} is malformed") from None
    return [link for link in links if is_remote(link.url) or (link.url.startswith("file:") and not is_remote(url))]


def link_to(address: str) -> FileLink:
    """What an address alone says about its file."""
    url, _, fragment = address.partition("#")
    digest = re.search(r"(?:^|&)sha256=(\w+)", fragment)
    return FileLink(unquote(url.partition("?")[0].rpartition("/")[2]), url, _sha256(digest and digest[1]))


def _json_links(page: Any, url: str) -> Iterator[FileLink]:
    if not str(page.get("meta", {}).get("api-version", "1")).startswith("1"):
        raise MalformedError("it is in a later version of the index format")
    for file in page["files"]:
        link, size = link_to(_absolute(url, file["url"])), file.get("size")
        yield FileLink(
            filename=_text(file.get("filename")) or link.filename,
            url=link.url,
            sha256=_sha256((file.get("hashes") or {}).get("sha256")) or link.sha256,
            size=size if isinstance(size, int) and size > 0 else None,
            has_metadata_file=file.get("core-metadata", file.get("dist-info-metadata")) not in (None, False),
            yanked=bool(file.get("yanked")),
            uploaded=_text(file.get("upload-time")),
            requires_python=_text(file.get("requires-python")),
        )


def _html_links(text: str, url: str) -> Iterator[FileLink]:
    from unearth.collector import IndexHTMLParser

    parser = IndexHTMLParser()
    parser.feed(text)
    if re.search(r"""<input[^>]{0,500}type=["']?password""", text, re.IGNORECASE):
        raise MalformedError("it is a login form")
    base = urljoin(url, parser.base_url or "")
    for anchor in parser.anchors:
        if href := anchor.get("href"):
            metadata = anchor.get("data-core-metadata", anchor.get("data-dist-info-metadata"))
            yield link_to(_absolute(base, href.strip()))._replace(
                has_metadata_file=metadata not in (None, "false"),
                yanked="data-yanked" in anchor,
                uploaded=anchor.get("data-upload-time"),
                requires_python=anchor.get("data-requires-python") or None,
            )


def _absolute(base: str, address: str) -> str:
    # Joining is the dearest step on a page of thousands of files, and most need none.
    return address if is_remote(address) else urljoin(base, address)


def _sha256(value: object) -> str | None:
    return value.lower() if isinstance(value, str) and re.fullmatch(r"[0-9a-fA-F]{64}", value) else None


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None
