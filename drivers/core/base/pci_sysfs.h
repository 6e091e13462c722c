/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_CORE_PARENT_H
#define SOFTHCA_CORE_PARENT_H

struct softhca_device;

int softhca_parents_init(void);
void softhca_parents_exit(void);
int softhca_parent_add(struct softhca_device *dev);
void softhca_parent_remove(struct softhca_device *dev);
int softhca_parent_link_netdev(struct softhca_device *dev);

#endif
