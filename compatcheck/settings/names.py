"""The files that we keep at a project's root."""

SETTINGS_FILE = "compatcheck.toml"
BASELINE_FILE = ".compatcheck-baseline.json"
SNAPSHOT_FILE = ".compatcheck-snapshot.json"
