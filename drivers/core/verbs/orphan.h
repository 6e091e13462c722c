/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_VERBS_ORPHAN_H
#define SOFTHCA_VERBS_ORPHAN_H

#include "base/object.h"

bool softhca_object_is_orphaned(const struct softhca_object *object);
void softhca_object_free(struct softhca_object *object);
void softhca_object_destroy(struct softhca_object *object);
void softhca_context_close(struct softhca_context *ctx);
void softhca_release_orphans(const struct softhca_link_type *type);

#endif
