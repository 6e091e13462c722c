# SPDX-License-Identifier: GPL-2.0
# For your project's .github/workflows/. OWNER is the account that has softhca's repository.
name: rdma

on: [push, pull_request]

jobs:
  rdma:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        type: [mlx5, irdma, qedr]
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y librdmacm-dev
      - run: make
      - uses: OWNER/softhca@main
        with:
          type: ${{ matrix.type }}
          run: make check
