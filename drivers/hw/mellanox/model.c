// SPDX-License-Identifier: GPL-2.0
/* What the models of the Mellanox families have in common. */
#include <linux/log2.h>

#include "qp.h"

/* A context holds the logarithm of each READ depth. The core refuses one that is too large. */
void mlnx_round_read_depths(const struct softhca_qp *qp, struct ib_qp_attr *attr)
{
	const struct ib_device_attr *limits = &qp->object.model->attrs;

	if (attr->max_rd_atomic && attr->max_rd_atomic <= limits->max_qp_init_rd_atom)
		attr->max_rd_atomic = roundup_pow_of_two(attr->max_rd_atomic);
	if (attr->max_dest_rd_atomic && attr->max_dest_rd_atomic <= limits->max_qp_rd_atom)
		attr->max_dest_rd_atomic = roundup_pow_of_two(attr->max_dest_rd_atomic);
}
EXPORT_SYMBOL_GPL(mlnx_round_read_depths);

int mlnx_adjust_connectx_qp(const struct softhca_qp *qp, struct softhca_qp_change *change)
{
	/* The drivers write 0 as the logarithm of a depth of 0, which allows one READ. */
	change->attr.max_rd_atomic = change->attr.max_rd_atomic ?: 1;
	mlnx_round_read_depths(qp, &change->attr);
	return 0;
}
EXPORT_SYMBOL_GPL(mlnx_adjust_connectx_qp);

MODULE_DESCRIPTION("Code that the software Mellanox adapters share");
MODULE_LICENSE("GPL");
