/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_DOORBELL_POLL_H
#define SOFTHCA_DOORBELL_POLL_H

#include "doorbell/area.h"

void softhca_poller_forget_slots(struct softhca_context *ctx);
bool softhca_poller_pass(struct softhca_job *job);
void softhca_poller_sync_datagrams(struct softhca_context *ctx);

#endif
