/* SPDX-License-Identifier: GPL-2.0 */
/* ibv_rc_pingpong's exchange of addresses over TCP. Any failure ends the program. */
#ifndef UMAP_HANDSHAKE_H
#define UMAP_HANDSHAKE_H

#include <softhca/umap.h>

int accept_client(uint16_t port);
int connect_to_server(const char *host, uint16_t port);

/* The client sends first. The server answers once its QP is ready, and the client confirms. */
void send_address(int fd, const struct umap_address *address);
void receive_address(int fd, struct umap_address *address);
void send_confirmation(int fd);
void receive_confirmation(int fd);

#endif
