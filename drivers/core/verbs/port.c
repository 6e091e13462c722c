// SPDX-License-Identifier: GPL-2.0
/* The port, as far as all links agree on it. */
#include <rdma/ib_mad.h>

#include "base/device.h"
#include "link/link.h"

void softhca_device_event(struct softhca_device *dev, enum ib_event_type type)
{
	struct ib_event event = {
		.device = &dev->ibdev,
		.event = type,
		.element.port_num = SOFTHCA_PORT,
	};

	if (!ib_device_try_get(&dev->ibdev))
		return;
	ib_dispatch_event(&event);
	ib_device_put(&dev->ibdev);
}

/* The link serialises its calls. */
void softhca_port_set_active(struct softhca_device *dev, bool active)
{
	if (dev->port.active == active)
		return;
	WRITE_ONCE(dev->port.active, active);
	softhca_device_event(dev, active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
}

static int softhca_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct softhca_device *dev = to_sdev(ibdev);
	const struct softhca_port_model *model = &dev->model->port;

	attr->max_mtu = model->max_mtu;
	attr->active_mtu = READ_ONCE(dev->port.mtu);
	attr->max_msg_sz = model->max_msg_size;
	attr->gid_tbl_len = model->gids;
	attr->pkey_tbl_len = dev->port.num_pkeys;
	attr->active_width = model->width;
	attr->active_speed = model->speed;
	attr->max_vl_num = 1;
	dev->link->query_port(dev, attr);
	return 0;
}

static int softhca_get_port_immutable(struct ib_device *ibdev, u32 port,
				      struct ib_port_immutable *fixed)
{
	struct softhca_device *dev = to_sdev(ibdev);

	fixed->core_cap_flags = dev->link->core_cap_flags;
	fixed->gid_tbl_len = dev->model->port.gids;
	fixed->pkey_tbl_len = dev->port.num_pkeys;
	fixed->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int softhca_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	struct softhca_device *dev = to_sdev(ibdev);

	if (index >= dev->port.num_pkeys)
		return -EINVAL;
	*pkey = READ_ONCE(dev->port.pkeys[index]);
	return 0;
}

static enum rdma_link_layer softhca_get_link_layer(struct ib_device *ibdev, u32 port)
{
	return to_sdev(ibdev)->type->layer;
}

const struct ib_device_ops softhca_port_ops = {
	.get_link_layer = softhca_get_link_layer,
	.get_port_immutable = softhca_get_port_immutable,
	.query_pkey = softhca_query_pkey,
	.query_port = softhca_query_port,
};
