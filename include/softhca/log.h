/* SPDX-License-Identifier: GPL-2.0 */
/* Saying why a verb is refused. The reason goes into the log that "softhca log" shows. */
#ifndef SOFTHCA_LOG_H
#define SOFTHCA_LOG_H

#include <softhca/objects.h>

/* Each returns @err, which is a negative errno. @verb has libibverbs' name, less the prefix. */
__printf(4, 5) int softhca_refuse(struct softhca_device *dev, const char *verb, int err,
				  const char *format, ...);
__printf(3, 4) int softhca_refuse_modify_qp(const struct softhca_qp *qp, int err,
					    const char *format, ...);

/* Return: 0, or -EINVAL if @value, of the attribute @name, is outside @min to @max. */
int softhca_check_range(struct softhca_device *dev, const char *verb, const char *name, u64 value,
			u64 min, u64 max);

#endif
