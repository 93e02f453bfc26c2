"""What the GitHub action in `action.yml` runs: `python -m compatcheck.action prepare`, and then `run`."""
