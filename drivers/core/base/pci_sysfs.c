// SPDX-License-Identifier: GPL-2.0
/*
 * The "device" directory in sysfs, where providers and discovery code look for a
 * card. It is on no bus and sends no uevent, so neither the kernel nor udev
 * takes it for a PCI function.
 */
#include <linux/pci.h>

#include "base/device.h"
#include "base/pci_sysfs.h"

struct softhca_pci_sysfs {
	/* Only .dev is used, but SMC reads any RDMA device's parent as a pci_dev. */
	struct pci_dev shell;
	u16 vendor;
	u16 device;
	u16 class;
	u8 pcie_generation;
	u8 pcie_lanes;
	struct kobject *driver;
	struct kobject *net;
	char netdev_name[IFNAMSIZ];
};

static struct device *root;

static struct softhca_pci_sysfs *to_parent(struct device *device)
{
	return container_of(device, struct softhca_pci_sysfs, shell.dev);
}

#define CARD_ATTR(name, format, ...)							\
static ssize_t name##_show(struct device *card, struct device_attribute *attr, char *buf)	\
{											\
	return sysfs_emit(buf, format "\n", __VA_ARGS__);				\
}											\
static DEVICE_ATTR_RO(name)

CARD_ATTR(vendor, "0x%04x", to_parent(card)->vendor);
CARD_ATTR(device, "0x%04x", to_parent(card)->device);
CARD_ATTR(class, "0x%04x00", to_parent(card)->class);
CARD_ATTR(local_cpus, "%*pb", cpumask_pr_args(cpu_online_mask));
CARD_ATTR(local_cpulist, "%*pbl", cpumask_pr_args(cpu_online_mask));
CARD_ATTR(numa_node, "%d", dev_to_node(card));
CARD_ATTR(current_link_width, "%u", to_parent(card)->pcie_lanes);
CARD_ATTR(max_link_width, "%u", to_parent(card)->pcie_lanes);

static ssize_t modalias_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct softhca_pci_sysfs *parent = to_parent(device);

	return sysfs_emit(buf, "pci:v%08Xd%08Xsv%08Xsd%08Xbc%02Xsc%02Xi00\n", parent->vendor,
			  parent->device, parent->vendor, parent->device, parent->class >> 8,
			  parent->class & 0xff);
}
static DEVICE_ATTR_RO(modalias);

static struct attribute *card_attrs[] = {
	&dev_attr_vendor.attr,
	&dev_attr_device.attr,
	&dev_attr_class.attr,
	&dev_attr_local_cpus.attr,
	&dev_attr_local_cpulist.attr,
	&dev_attr_numa_node.attr,
	&dev_attr_modalias.attr,
	NULL
};

static ssize_t link_speed_show(struct device *device, struct device_attribute *attr, char *buf)
{
	u8 generation = to_parent(device)->pcie_generation;

	/* From the third generation on, each doubles the rate. */
	if (generation >= 3)
		return sysfs_emit(buf, "%u.0 GT/s PCIe\n", 1U << generation);
	return sysfs_emit(buf, "%s GT/s PCIe\n", generation == 1 ? "2.5" : "5.0");
}

static DEVICE_ATTR(current_link_speed, 0444, link_speed_show, NULL);
static DEVICE_ATTR(max_link_speed, 0444, link_speed_show, NULL);

static struct attribute *pcie_attrs[] = {
	&dev_attr_current_link_speed.attr,
	&dev_attr_current_link_width.attr,
	&dev_attr_max_link_speed.attr,
	&dev_attr_max_link_width.attr,
	NULL
};

static umode_t softhca_pci_pcie_attr_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	return to_parent(kobj_to_dev(kobj))->pcie_generation ? attr->mode : 0;
}

static const struct attribute_group card_group = { .attrs = card_attrs };
static const struct attribute_group pcie_group = {
	.attrs = pcie_attrs,
	.is_visible = softhca_pci_pcie_attr_mode,
};

static const struct attribute_group *parent_groups[] = { &card_group, &pcie_group, NULL };

static void softhca_pci_release_parent(struct device *device)
{
	kfree(to_parent(device));
}

/*
 * Middleware such as Open MPI picks its transport by the last part of this link.
 * No driver is bound, so the link leads to an empty directory with the driver's name.
 */
static int softhca_pci_link_driver(struct softhca_pci_sysfs *parent, const char *name)
{
	struct kobject *card = &parent->shell.dev.kobj;
	struct kobject *drivers;

	drivers = kobject_create_and_add("drivers", card);
	if (!drivers)
		return -ENOMEM;
	parent->driver = kobject_create_and_add(name, drivers);
	/* Its child keeps it from here on. */
	kobject_put(drivers);
	if (!parent->driver)
		return -ENOMEM;
	return sysfs_create_link(card, parent->driver, "driver");
}

int softhca_pci_sysfs_add(struct softhca_device *dev, u16 class)
{
	static atomic_t serial = ATOMIC_INIT(-1);
	struct softhca_pci_sysfs *parent;
	struct device *device;
	int err;

	parent = kzalloc(sizeof(*parent), GFP_KERNEL);
	if (!parent)
		return -ENOMEM;
	parent->vendor = dev->model->pci_vendor;
	parent->device = dev->model->pci_device;
	parent->pcie_generation = dev->model->pcie_generation;
	parent->pcie_lanes = dev->model->pcie_lanes;
	parent->class = class;

	device = &parent->shell.dev;
	device_initialize(device);
	device->parent = root;
	device->groups = parent_groups;
	device->release = softhca_pci_release_parent;
	err = dev_set_name(device, "%s.%u", dev->type->ops.type, atomic_inc_return(&serial));
	if (!err)
		err = device_add(device);
	if (err) {
		put_device(device);
		return err;
	}
	dev->parent = parent;
	dev->ibdev.dev.parent = device;
	return dev->model->pci_driver ? softhca_pci_link_driver(parent, dev->model->pci_driver) : 0;
}

/* Make net/NAME lead to the netdev, under its current name. */
int softhca_pci_sysfs_set_netdev(struct softhca_device *dev)
{
	struct softhca_pci_sysfs *parent = dev->parent;

	if (parent->net)
		sysfs_remove_link(parent->net, parent->netdev_name);
	else
		parent->net = kobject_create_and_add("net", &parent->shell.dev.kobj);
	if (!parent->net)
		return -ENOMEM;
	strscpy(parent->netdev_name, dev->netdev->name, IFNAMSIZ);
	return sysfs_create_link(parent->net, &dev->netdev->dev.kobj, parent->netdev_name);
}

void softhca_pci_sysfs_remove(struct softhca_device *dev)
{
	if (!dev->parent)
		return;
	kobject_put(dev->parent->driver);
	kobject_put(dev->parent->net);
	device_unregister(&dev->parent->shell.dev);
}

int softhca_pci_sysfs_init(void)
{
	root = root_device_register(KBUILD_MODNAME);
	return PTR_ERR_OR_ZERO(root);
}

void softhca_pci_sysfs_exit(void)
{
	root_device_unregister(root);
}
