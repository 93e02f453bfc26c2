"""Why a snapshot can't be used."""

from compatcheck.settings.names import SNAPSHOT_FILE
from compatcheck.support.errors import CompatcheckError

REFRESH = "run `compatcheck snapshot{}` in its folder, and commit the file"


class StaleSnapshotError(CompatcheckError):
    def __init__(self, why: str, options: str = "") -> None:
        super().__init__(f"{SNAPSHOT_FILE} is stale, as {why}: {REFRESH.format(options)}")


class DamagedSnapshotError(CompatcheckError):
    def __init__(self, why: str) -> None:
        super().__init__(f"{SNAPSHOT_FILE} is damaged ({why}): {REFRESH.format('')}")
