name: compatcheck
description: Find features that are silently switched off because the pinned wheel lacks their API
branding:
  icon: toggle-left
  color: red

inputs:
  command:
    description: The subcommand, such as check, upgrade, report or snapshot. A --format in args overrides this one.
    default: check --format github
  args:
    description: Further options and paths, separated by white space. Quotes and wildcards are not interpreted.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  since:
    description: On a pull request or in a merge queue, report only what is new since the base branch.
    default: "false"
  summary:
    description: Write the report to the job summary.
    default: "true"
  comment:
    description: Keep one comment with the report on the pull request. Needs the pull-requests write permission.
    default: "false"
  untrusted:
    description: Pass --untrusted. With auto, it is passed for a pull request from a fork.
    default: auto
  token:
    description: The token for fetching the base branch and for the comment.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.11"
        update-environment: false

    # That Python finds its shared library by itself only at a hosted runner's path, so each step adds the folder.
    # -P keeps the checked code off the import path.
    - id: prepare
      name: Install compatcheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_ARGUMENTS: ${{ inputs.command }} ${{ inputs.args }}
        INPUT_FOLDER: ${{ inputs.working-directory }}
        INPUT_MATRIX: ${{ toJSON(matrix) }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_UNTRUSTED: ${{ inputs.untrusted }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -P -m venv "$RUNNER_TEMP/compatcheck"
        PATH="$RUNNER_TEMP/compatcheck/bin:$RUNNER_TEMP/compatcheck/Scripts:$PATH"
        python -P -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        python -P -m compatcheck.action prepare

    # A saved cache never changes, so each run saves under a new key and restores the latest of its job and inputs.
    - id: cache
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.prepare.outputs.cache-folder }}
        key: compatcheck-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: compatcheck-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.key }}-

    - name: Run compatcheck
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_ARGUMENTS: ${{ inputs.command }} ${{ inputs.args }}
        INPUT_FOLDER: ${{ inputs.working-directory }}
        INPUT_MATRIX: ${{ toJSON(matrix) }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_UNTRUSTED: ${{ inputs.untrusted }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/*}/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        PATH="$RUNNER_TEMP/compatcheck/bin:$RUNNER_TEMP/compatcheck/Scripts:$PATH"
        python -P -m compatcheck.action run

    # Findings fail the step above, and the next run needs the cache most. An untrusted run's cache is not kept.
    - if: ${{ !cancelled() && steps.prepare.outputs.untrusted == 'false' && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.prepare.outputs.cache-folder }}
        key: ${{ steps.cache.outputs.cache-primary-key }}
