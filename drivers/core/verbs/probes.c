// SPDX-License-Identifier: GPL-2.0
/*
 * The RDMA core refuses a bad address before it calls any driver, and that is the commonest way
 * for a RoCE program to fail. So the two verbs that take one are probed as they return.
 */
#include <linux/kprobes.h>
#include <net/ipv6.h>
#include <rdma/ib_cache.h>

#include "base/log.h"
#include "verbs/probes.h"
#include "verbs/verbs.h"

#ifdef CONFIG_KRETPROBES
#define MAX_LISTED_GIDS	16

struct probed_call {
	struct softhca_device *dev;
	const struct softhca_qp *qp;	/* NULL for create_ah */
	struct rdma_ah_attr address;
};

static void list_gids(struct softhca_device *dev, char *text, size_t size)
{
	size_t length = 0;
	union ib_gid gid;

	for (int index = 0; index < MAX_LISTED_GIDS; index++)
		if (!rdma_query_gid(&dev->ibdev, SOFTHCA_PORT, index, &gid))
			length += scnprintf(text + length, size - length, "%s%d is %pI6c",
					    length ? ", " : "", index, &gid);
}

static void explain_address(struct softhca_device *dev, const struct rdma_ah_attr *address,
			    char *text, size_t size)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(address);
	const struct in6_addr *destination = (const void *)&grh->dgid;
	struct in6_addr source;
	size_t length;

	if (address->port_num != SOFTHCA_PORT) {
		snprintf(text, size, "the address has port_num %u, and the only port is 1",
			 address->port_num);
		return;
	}
	if (!(address->ah_flags & IB_AH_GRH))
		length = scnprintf(text, size, "the address needs is_global 1 and a GID");
	else if (rdma_query_gid(&dev->ibdev, SOFTHCA_PORT, grh->sgid_index, (void *)&source))
		length = scnprintf(text, size, "sgid_index %u is empty", grh->sgid_index);
	else if (ipv6_addr_v4mapped(&source) != ipv6_addr_v4mapped(destination))
		length = scnprintf(text, size, "of sgid_index %u and dgid %pI6c, only one is IPv4",
				   grh->sgid_index, destination);
	else
		length = scnprintf(text, size,
				   "no route or neighbour leads from sgid_index %u to dgid %pI6c",
				   grh->sgid_index, destination);
	length += scnprintf(text + length, size - length, "; of the port's GIDs, ");
	list_gids(dev, text + length, size - length);
}

/* Return: non-zero if the call is not to be followed. */
static int begin_call(struct kretprobe_instance *instance, struct ib_device *ibdev,
		      const struct rdma_ah_attr *address)
{
	struct probed_call *call = (void *)instance->data;

	if (ibdev->ops.owner != THIS_MODULE)
		return 1;
	*call = (struct probed_call) { .dev = to_sdev(ibdev), .address = *address };
	cmpxchg(&call->dev->last_refused, current, NULL);
	return 0;
}

static int softhca_modify_qp_called(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct ib_qp_attr *attr = (void *)regs_get_kernel_argument(regs, 1);
	struct ib_qp *ibqp = (void *)regs_get_kernel_argument(regs, 0);

	if (!(regs_get_kernel_argument(regs, 2) & IB_QP_AV) ||
	    begin_call(instance, ibqp->device, &attr->ah_attr))
		return 1;
	((struct probed_call *)instance->data)->qp = &to_sqp(ibqp->real_qp)->qp;
	return 0;
}

static int softhca_create_ah_called(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct ib_pd *ibpd = (void *)regs_get_kernel_argument(regs, 0);

	return begin_call(instance, ibpd->device, (void *)regs_get_kernel_argument(regs, 1));
}

static int softhca_verb_returned(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct probed_call *call = (void *)instance->data;
	unsigned long result = regs_return_value(regs);
	int err = call->qp ? (int)result : PTR_ERR_OR_ZERO((void *)result);
	char why[280];

	/* If the call came as far as this driver, it has its entry already. */
	if (err >= 0 || READ_ONCE(call->dev->last_refused) == current)
		return 0;
	explain_address(call->dev, &call->address, why, sizeof(why));
	if (call->qp)
		softhca_refuse_modify_qp(call->qp, err, "%s", why);
	else
		softhca_refuse(call->dev, "create_ah", err, "%s", why);
	return 0;
}

#define PROBE(function, called) (&(struct kretprobe) {		\
	.kp.symbol_name = function,				\
	.entry_handler = called,				\
	.handler = softhca_verb_returned,			\
	.data_size = sizeof(struct probed_call),		\
	.maxactive = 64,					\
})

static struct kretprobe *probes[] = {
	PROBE("ib_modify_qp_with_udata", softhca_modify_qp_called),
	PROBE("rdma_create_user_ah", softhca_create_ah_called),
};

static bool probes_registered;

/* A kernel that is locked down has no probes, and its log only lacks these entries. */
int softhca_probes_init(void)
{
	probes_registered = !register_kretprobes(probes, ARRAY_SIZE(probes));
	return 0;
}

void softhca_probes_exit(void)
{
	if (probes_registered)
		unregister_kretprobes(probes, ARRAY_SIZE(probes));
}
#else
int softhca_probes_init(void)
{
	return 0;
}

void softhca_probes_exit(void)
{
}
#endif
