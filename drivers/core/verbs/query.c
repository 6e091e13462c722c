// SPDX-License-Identifier: GPL-2.0
/* What a device says about itself and its port. */
#include <rdma/ib_mad.h>

#include "link/link.h"
#include "verbs/odp.h"
#include "verbs/verbs.h"

static int softhca_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
				struct ib_udata *udata)
{
	const struct softhca_abi *abi = to_sdev(ibdev)->model->abi;

	*attr = to_sdev(ibdev)->model->attrs;
	attr->sys_image_guid = ibdev->node_guid;
	attr->page_size_cap = PAGE_MASK;
	attr->max_pkeys = to_sdev(ibdev)->port.num_pkeys;
	attr->max_sge_rd = attr->max_sge_rd ?: attr->max_send_sge;
	if (attr->device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS)
		attr->max_fast_reg_page_list_len = SOFTHCA_MAX_FAST_REG_PAGES;
	attr->kernel_cap_flags |= IBK_ALLOW_USER_UNREG;
	if (softhca_model_has_odp(to_sdev(ibdev)->model))
		attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	else
		attr->odp_caps = (struct ib_odp_caps) {};

	/* This command names no object, so its udata leads to no context. */
	return abi->query_device && udata && udata->outlen ? abi->query_device(udata) : 0;
}

static int softhca_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	struct softhca_device *dev = to_sdev(ibdev);

	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	if (dev->link->description_changed)
		dev->link->description_changed(dev);
	return 0;
}

static void softhca_get_dev_fw_str(struct ib_device *ibdev, char *version)
{
	strscpy(version, to_sdev(ibdev)->model->fw_version, IB_FW_VERSION_NAME_MAX);
}

#define MODEL_ATTR(name, format, field)							\
static ssize_t name##_show(struct device *device, struct device_attribute *attr, char *buf)	\
{											\
	struct ib_device *ibdev = container_of(device, struct ib_device, dev);		\
											\
	return sysfs_emit(buf, format "\n", to_sdev(ibdev)->model->field);		\
}											\
static DEVICE_ATTR_RO(name)

MODEL_ATTR(hca_type, "%s", hca_type);
MODEL_ATTR(board_id, "%s", board_id);
MODEL_ATTR(hw_rev, "%x", attrs.hw_ver);

static struct attribute *identity_attrs[] = {
	&dev_attr_hca_type.attr,
	&dev_attr_board_id.attr,
	&dev_attr_hw_rev.attr,
	NULL
};

static const struct attribute_group identity_group = { .attrs = identity_attrs };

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
	fixed->max_mad_size = softhca_is_iwarp(dev) ? 0 : IB_MGMT_MAD_SIZE;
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
	return to_sdev(ibdev)->link->layer;
}

const struct ib_device_ops softhca_query_ops = {
	.device_group = &identity_group,
	.get_dev_fw_str = softhca_get_dev_fw_str,
	.get_link_layer = softhca_get_link_layer,
	.get_port_immutable = softhca_get_port_immutable,
	.modify_device = softhca_modify_device,
	.query_device = softhca_query_device,
	.query_pkey = softhca_query_pkey,
	.query_port = softhca_query_port,
};
