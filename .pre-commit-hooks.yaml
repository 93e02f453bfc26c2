- id: compatcheck
  name: compatcheck
  description: Find features that are silently switched off because the pinned wheel lacks their API
  entry: compatcheck check --tracked-only
  language: python
  # A changed or deleted pin affects files that are not staged, so every commit checks the whole project.
  pass_filenames: false
  always_run: true
  require_serial: true
  # Without this, the hook also runs for the commit message and after the commit, wherever those hooks are installed.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
