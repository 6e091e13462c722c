/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_DEVICE_FAULT_SYSFS_H
#define SOFTHCA_DEVICE_FAULT_SYSFS_H

#include <linux/sysfs.h>

extern const struct attribute_group softhca_faults_group;

#endif
