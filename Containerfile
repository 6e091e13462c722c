# SPDX-License-Identifier: GPL-2.0
# An image in which "softhca run" works with no privileges. BASE is a Debian or an Ubuntu.
#
#   podman build -t softhca .
#   podman run --rm -v "$PWD:/work" softhca softhca run -- ibv_devinfo

ARG BASE=docker.io/library/debian:13

FROM $BASE AS build
COPY . /src
RUN /src/scripts/ci install /opt/softhca

FROM $BASE
COPY --from=build /opt/softhca /opt/softhca
RUN /opt/softhca/share/softhca/scripts/install-packages archive && rm -rf /var/lib/apt/lists/*
RUN ln -s /opt/softhca/bin/softhca /usr/local/bin
WORKDIR /work
CMD ["softhca", "shell"]
