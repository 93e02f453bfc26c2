"""The ways in which fetching fails. Each is exit code 2, unless a caller has something to fall back on."""

from compatcheck.support.errors import CompatcheckError


class OutageError(CompatcheckError):
    """The server is out of reach or out of order, even after retries."""


class RefusalError(CompatcheckError):
    """The server answered, and would answer the same again."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class OfflineError(CompatcheckError):
    """The cache lacks something, and `--offline` forbids fetching it."""


class BadFileError(CompatcheckError):
    """A wheel is malformed, or is not what its page promised."""


class OversizeError(CompatcheckError):
    """A file that has to be read whole is over its limit."""


class MalformedError(Exception):
    """Bytes that are not what they should be. The catcher knows whose they are."""


def offline_error(what: str) -> OfflineError:
    return OfflineError(
        f"offline, and the cache lacks {what}: run once without --offline, "
        "or run `compatcheck snapshot` with the network and commit its file"
    )
