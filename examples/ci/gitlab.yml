# SPDX-License-Identifier: GPL-2.0
# For your project's .gitlab-ci.yml. Set the variable SOFTHCA_URL to softhca's repository.
# The runner needs no privileges.
rdma:
  image: debian:13
  cache:
    key: softhca
    paths: [.softhca]
    when: always
  before_script:
    - apt-get update && apt-get install -y gcc git librdmacm-dev make
  script:
    - clone=$(mktemp -d)
    - git clone --depth 1 "$SOFTHCA_URL" "$clone"
    - $clone/scripts/ci install .softhca
    - make
    - .softhca/bin/softhca run -- make check
