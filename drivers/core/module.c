// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the core. */
#include "device.h"
#include "link/ib/frame.h"
#include "link/roce.h"
#include "parent.h"

struct workqueue_struct *softhca_engine_wq;
struct workqueue_struct *softhca_event_wq;
struct workqueue_struct *softhca_poll_wq;
struct workqueue_struct *softhca_removal_wq;

static const struct {
	struct workqueue_struct **queue;
	const char *name;
	unsigned int flags;
} workqueues[] = {
	/* Storage consumers write pages out through the engine, and destroy QPs to go on. */
	{ &softhca_engine_wq, "softhca", WQ_MEM_RECLAIM | WQ_HIGHPRI },
	{ &softhca_event_wq, "softhca-event", WQ_MEM_RECLAIM },
	{ &softhca_poll_wq, "softhca-poll", WQ_HIGHPRI },
	{ &softhca_removal_wq, "softhca-remove" },
};

static void destroy_workqueues(unsigned int count)
{
	while (count--)
		destroy_workqueue(*workqueues[count].queue);
}

static int create_workqueues(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(workqueues); i++) {
		*workqueues[i].queue = alloc_workqueue("%s", WQ_UNBOUND | workqueues[i].flags, 0,
						       workqueues[i].name);
		if (!*workqueues[i].queue) {
			destroy_workqueues(i);
			return -ENOMEM;
		}
	}
	return 0;
}

static int __init softhca_init(void)
{
	int err;

	softhca_ib_vcrc_init();
	err = create_workqueues();
	if (err)
		return err;
	err = softhca_parents_init();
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
	softhca_parents_exit();
destroy_workqueues:
	destroy_workqueues(ARRAY_SIZE(workqueues));
	return err;
}

/* No device is left: each vendor module has waited for its own. */
static void __exit softhca_exit(void)
{
	softhca_devices_exit();
	softhca_roce_exit();
	softhca_parents_exit();
	destroy_workqueues(ARRAY_SIZE(workqueues));
}

module_init(softhca_init);
module_exit(softhca_exit);

MODULE_DESCRIPTION("Core of the softhca software RDMA adapters");
MODULE_LICENSE("GPL");
MODULE_SOFTDEP("pre: ib_uverbs");
