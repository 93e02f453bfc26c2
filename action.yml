name: compatcheck
description: Find features that are silently switched off because the pinned wheel lacks their API
branding:
  icon: toggle-left
  color: red

inputs:
  command:
    description: The subcommand, such as check, report or snapshot. A --format in args overrides this one.
    default: check --format github
  args:
    description: Further options and paths, parted by white space. Quotes and wildcards are not interpreted.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.11"
        update-environment: false

    - name: Install compatcheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/compatcheck"
        "$PYTHON" -m pip --python "$RUNNER_TEMP/compatcheck" install --quiet "$GITHUB_ACTION_PATH"

    # A saved cache never changes, so each run saves under a new key and restores the latest.
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/compatcheck-cache
        key: compatcheck-${{ runner.os }}-${{ inputs.working-directory }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: compatcheck-${{ runner.os }}-${{ inputs.working-directory }}-

    - name: Run compatcheck
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.command }} ${{ inputs.args }}
        COMPATCHECK_CACHE_DIR: ${{ runner.temp }}/compatcheck-cache
      run: |
        set -o noglob
        PATH="$RUNNER_TEMP/compatcheck/bin:$RUNNER_TEMP/compatcheck/Scripts:$PATH"
        # shellcheck disable=SC2086
        compatcheck $ARGUMENTS

    # Findings fail the step above, and the next run needs the cache most.
    - if: ${{ !cancelled() && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/compatcheck-cache
        key: ${{ steps.cache.outputs.cache-primary-key }}
