// SPDX-License-Identifier: GPL-2.0
/* What a device says about itself. */
#include "link/link.h"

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

static const struct softhca_model *model_of(struct device *device)
{
	return rdma_device_to_drv_device(device, struct softhca_device, ibdev)->model;
}

static ssize_t hca_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", model_of(device)->hca_type);
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", model_of(device)->board_id);
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%x\n", model_of(device)->attrs.hw_ver);
}
static DEVICE_ATTR_RO(hw_rev);

static struct attribute *identity_attrs[] = {
	&dev_attr_hca_type.attr,
	&dev_attr_board_id.attr,
	&dev_attr_hw_rev.attr,
	NULL
};

static const struct attribute_group identity_group = { .attrs = identity_attrs };

const struct ib_device_ops softhca_query_ops = {
	.device_group = &identity_group,
	.get_dev_fw_str = softhca_get_dev_fw_str,
	.modify_device = softhca_modify_device,
	.query_device = softhca_query_device,
};
