"""Which proxy a request goes through."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


def proxy_for(url: str, configured: str | None) -> str | None:
    """Chosen for each URL, as pip does, so that a proxy which is never used can't fail the run."""
    parts, proxies = urlsplit(url), getproxies()
    proxy = configured or proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or (not configured and _is_exempt(parts.hostname or "", parts.netloc, proxies.get("no", ""))):
        return None
    # GNOME writes `socks://` for SOCKS 5.
    return proxy.replace("socks://", "socks5://", 1) if "://" in proxy else f"http://{proxy}"


def _is_exempt(host: str, authority: str, no_proxy: str) -> bool:
    """`urllib` knows host names and their suffixes, and not the other forms that people put in NO_PROXY."""
    for entry in no_proxy.lower().replace(" ", "").split(","):
        entry = entry.rpartition("://")[2]
        if entry in (host, authority) or (entry.startswith("*") and host.endswith(entry[1:])):
            return True
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False):
                return True
    return bool(proxy_bypass(authority))
