/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_PROBES_H
#define SOFTHCA_PROBES_H

int softhca_probes_init(void);
void softhca_probes_exit(void);

#endif
