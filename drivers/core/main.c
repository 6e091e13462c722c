// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the core. */
#include "base/device.h"
#include "base/pci_sysfs.h"
#include "link/roce/port.h"
#include "proto/lrh.h"

struct workqueue_struct *softhca_event_wq;
struct workqueue_struct *softhca_removal_wq;

static int create_workqueues(void)
{
	/* Storage consumers destroy QPs, which waits for their events, to go on writing pages. */
	softhca_event_wq = alloc_workqueue("softhca-event", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!softhca_event_wq)
		return -ENOMEM;
	softhca_removal_wq = alloc_workqueue("softhca-remove", WQ_UNBOUND, 0);
	if (!softhca_removal_wq)
		goto destroy_event_wq;
	if (!softhca_sched_init())
		return 0;

	destroy_workqueue(softhca_removal_wq);
destroy_event_wq:
	destroy_workqueue(softhca_event_wq);
	return -ENOMEM;
}

static void destroy_workqueues(void)
{
	destroy_workqueue(softhca_removal_wq);
	softhca_sched_exit();
	destroy_workqueue(softhca_event_wq);
}

static int __init softhca_init(void)
{
	int err;

	softhca_ib_vcrc_init();
	err = create_workqueues();
	if (err)
		return err;
	err = softhca_pci_sysfs_init();
	if (err)
		goto destroy_workqueues;
	err = softhca_roce_init();
	if (err)
		goto exit_parents;
	err = softhca_devices_init();
	if (err)
		goto exit_roce;
	return 0;

exit_roce:
	softhca_roce_exit();
exit_parents:
	softhca_pci_sysfs_exit();
destroy_workqueues:
	destroy_workqueues();
	return err;
}

/* No device is left: each vendor module has waited for its own. */
static void __exit softhca_exit(void)
{
	softhca_devices_exit();
	softhca_roce_exit();
	softhca_pci_sysfs_exit();
	destroy_workqueues();
	/* A task that has dropped a mapping's reference to this module may still be in its code. */
	synchronize_rcu_tasks();
}

module_init(softhca_init);
module_exit(softhca_exit);

MODULE_DESCRIPTION("Core of the softhca software RDMA adapters");
MODULE_LICENSE("GPL");
MODULE_SOFTDEP("pre: ib_uverbs");
