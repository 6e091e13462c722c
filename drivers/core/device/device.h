/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_DEVICE_DEVICE_H
#define SOFTHCA_DEVICE_DEVICE_H

int softhca_devices_init(void);
void softhca_devices_exit(void);

#endif
