/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_BASE_PCI_SYSFS_H
#define SOFTHCA_BASE_PCI_SYSFS_H

#include <linux/pci_ids.h>
#include <linux/types.h>

#define PCI_CLASS_NETWORK_INFINIBAND	0x0207

struct softhca_device;

int softhca_pci_sysfs_init(void);
void softhca_pci_sysfs_exit(void);
int softhca_pci_sysfs_add(struct softhca_device *dev, u16 class);
void softhca_pci_sysfs_remove(struct softhca_device *dev);
int softhca_pci_sysfs_set_netdev(struct softhca_device *dev);

#endif
