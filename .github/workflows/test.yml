# SPDX-License-Identifier: GPL-2.0
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # The linters' versions and the expected skips are Debian 12's.
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      image: debian:12
      # User-mode Linux traces its processes, and runs code from /dev/shm.
      options: --init --cap-add SYS_PTRACE --tmpfs /dev/shm:exec,size=4g
    env:
      SOFTHCA_CACHE: /var/cache/softhca
    steps:
      - uses: actions/checkout@v4
      - run: scripts/install-packages test
      - uses: actions/cache@v4
        with:
          key: kernels-${{ hashFiles('scripts/kernel', 'scripts/config/*', 'kunit/.kunitconfig') }}
          path: |
            /var/cache/softhca/ccache
            /var/cache/softhca/kernel
      - run: make test
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs
          path: build/logs

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y librdmacm-dev
      - run: make -C examples/verbs
      - uses: ./
        with:
          nodes: 2
          working-directory: examples/verbs
          run: make check SERVER=node2
