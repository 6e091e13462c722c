// SPDX-License-Identifier: GPL-2.0
/* What all link layers share. */
#include <linux/moduleparam.h>

#include "link/batch.h"
#include "link/impair.h"

bool softhca_direct = true;
module_param_named(direct, softhca_direct, bool, 0644);
MODULE_PARM_DESC(direct, "Copy straight between QPs of one namespace, subnet or set of nodes (default on)");

void softhca_transmit(struct softhca_device *dev, struct sk_buff *skb)
{
	/* A batch was built before the fault was set. */
	if (unlikely(READ_ONCE(dev->faults.impaired)) && !softhca_is_batch(skb))
		softhca_impair_transmit(dev, skb);
	else
		dev->link->transmit(dev, skb);
}
