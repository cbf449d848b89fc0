name: marketplace-index lint
description: Check that every entry of an agent plugin marketplace installs.
branding:
  icon: check-circle
  color: green

inputs:
  path:
    description: The folder of the marketplace or plugin.
    default: .
  base:
    description: Fail only on findings that this commit or branch lacks. Empty fails on all.
    default: ${{ github.event.pull_request.base.sha }}
  client:
    description: Clients that must install everything whole, such as "iva,codex".
    default: ""
  against:
    description: Other lists or index URLs whose names to keep clear of, one a line.
    default: ""
  offline:
    description: Set to "true" to leave remote entries unchecked.
    default: "false"
  sarif:
    description: A file to write a SARIF report to as well.
    default: ""

# Inputs reach the scripts only as variables, so no value can become a command.
runs:
  using: composite
  steps:
    - name: Identify the linter's source
      id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        echo "hash=$(find . -type f -not -path './.git/*' -print0 | sort -z | xargs -0 cat | git hash-object --stdin)" >>"$GITHUB_OUTPUT"

    - name: Restore the linter
      id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/marketplace-index
        key: marketplace-index-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - name: Set up Go
      if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build the linter
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/marketplace-index" ./cmd/marketplace-index

    - name: Lint
      shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_CLIENT: ${{ inputs.client }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_SARIF: ${{ inputs.sarif }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action-lint"
