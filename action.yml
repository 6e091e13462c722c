# SPDX-License-Identifier: GPL-2.0
name: softhca
description: Run a command beside software RDMA adapters, and put softhca on the PATH.

inputs:
  run:
    description: Shell text to run in the guest. Without it, the action only installs softhca.
  type:
    description: A device of each of these types, with commas between.
  nodes:
    description: That many nodes on a switch, each with one device.
  options:
    description: More options for "softhca run", such as "--timeout 600".
  working-directory:
    description: Where the command runs. What it writes under this directory stays.
    default: .

runs:
  using: composite
  steps:
    - name: Name the cache
      id: name
      shell: bash
      run: echo "key=$("$GITHUB_ACTION_PATH/scripts/ci" key)" >>"$GITHUB_OUTPUT"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ runner.temp }}/softhca

    - name: Install softhca
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/ci" install "$RUNNER_TEMP/softhca"
        echo "$RUNNER_TEMP/softhca/bin" >>"$GITHUB_PATH"

    # It is saved at once, so that a job whose tests fail still fills the cache.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.name.outputs.key }}
        path: ${{ runner.temp }}/softhca

    # GitHub's own machines serve one job. The rights on any other are its owner's business.
    - name: Allow KVM
      if: runner.environment == 'github-hosted'
      shell: bash
      run: test ! -e /dev/kvm || test -w /dev/kvm || sudo chmod a+rw /dev/kvm

    - name: Run in a guest
      if: inputs.run != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_TYPE: ${{ inputs.type }}
        INPUT_NODES: ${{ inputs.nodes }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/ci" run
