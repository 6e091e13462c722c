/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SOFTHCA_BASE_CRC_CHOICE_H
#define SOFTHCA_BASE_CRC_CHOICE_H

int softhca_crc_choice_init(void);
void softhca_crc_choice_exit(void);

#endif
