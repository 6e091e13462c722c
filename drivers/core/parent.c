// SPDX-License-Identifier: GPL-2.0
/*
 * The "device" directory in sysfs, where providers and discovery code look for a
 * card. It is on no bus and sends no uevent, so neither the kernel nor udev
 * takes it for a PCI function.
 */
#include <linux/pci.h>

#include "device.h"
#include "parent.h"

#define PCI_CLASS_NETWORK_INFINIBAND	0x0207

struct softhca_parent {
	/* Only .dev is used, but SMC reads any RDMA device's parent as a pci_dev. */
	struct pci_dev shell;
	u16 vendor;
	u16 device;
	u16 class;
	struct kobject *net;
	char netdev_name[IFNAMSIZ];
};

static struct device *root;

static struct softhca_parent *to_parent(struct device *device)
{
	return container_of(device, struct softhca_parent, shell.dev);
}

static ssize_t vendor_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "0x%04x\n", to_parent(device)->vendor);
}
static DEVICE_ATTR_RO(vendor);

static ssize_t device_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "0x%04x\n", to_parent(device)->device);
}
static DEVICE_ATTR_RO(device);

static ssize_t numa_node_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", dev_to_node(device));
}
static DEVICE_ATTR_RO(numa_node);

static ssize_t modalias_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct softhca_parent *parent = to_parent(device);

	return sysfs_emit(buf, "pci:v%08Xd%08Xsv%08Xsd%08Xbc%02Xsc%02Xi00\n", parent->vendor,
			  parent->device, parent->vendor, parent->device, parent->class >> 8,
			  parent->class & 0xff);
}
static DEVICE_ATTR_RO(modalias);

static struct attribute *parent_attrs[] = {
	&dev_attr_vendor.attr,
	&dev_attr_device.attr,
	&dev_attr_numa_node.attr,
	&dev_attr_modalias.attr,
	NULL
};
ATTRIBUTE_GROUPS(parent);

static void release_parent(struct device *device)
{
	kfree(to_parent(device));
}

int softhca_parent_add(struct softhca_device *dev)
{
	static atomic_t serial = ATOMIC_INIT(-1);
	struct softhca_parent *parent;
	struct device *device;
	int err;

	parent = kzalloc(sizeof(*parent), GFP_KERNEL);
	if (!parent)
		return -ENOMEM;
	parent->vendor = dev->model->pci_vendor;
	parent->device = dev->model->pci_device;
	parent->class = dev->type->layer == IB_LINK_LAYER_ETHERNET ?
			PCI_CLASS_NETWORK_ETHERNET : PCI_CLASS_NETWORK_INFINIBAND;

	device = &parent->shell.dev;
	device_initialize(device);
	device->parent = root;
	device->groups = parent_groups;
	device->release = release_parent;
	err = dev_set_name(device, "%s.%u", dev->type->ops.type, atomic_inc_return(&serial));
	if (!err)
		err = device_add(device);
	if (err) {
		put_device(device);
		return err;
	}
	dev->parent = parent;
	dev->ibdev.dev.parent = device;
	return 0;
}

/* Make net/NAME lead to the netdev, under its current name. */
int softhca_parent_link_netdev(struct softhca_device *dev)
{
	struct softhca_parent *parent = dev->parent;

	if (parent->net)
		sysfs_remove_link(parent->net, parent->netdev_name);
	else
		parent->net = kobject_create_and_add("net", &parent->shell.dev.kobj);
	if (!parent->net)
		return -ENOMEM;
	strscpy(parent->netdev_name, dev->netdev->name, IFNAMSIZ);
	return sysfs_create_link(parent->net, &dev->netdev->dev.kobj, parent->netdev_name);
}

void softhca_parent_remove(struct softhca_device *dev)
{
	if (!dev->parent)
		return;
	kobject_put(dev->parent->net);
	device_unregister(&dev->parent->shell.dev);
}

int softhca_parents_init(void)
{
	root = root_device_register(KBUILD_MODNAME);
	return PTR_ERR_OR_ZERO(root);
}

void softhca_parents_exit(void)
{
	root_device_unregister(root);
}
