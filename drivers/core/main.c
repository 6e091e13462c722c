// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading the core. */
#include "base/crc_choice.h"
#include "base/log.h"
#include "base/pci_sysfs.h"
#include "device/device.h"
#include "link/capture.h"
#include "link/roce/port.h"
#include "mem/odp.h"
#include "proto/lrh.h"
#include "verbs/probes.h"

static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ softhca_log_init, softhca_log_exit },
	{ softhca_crc_choice_init, softhca_crc_choice_exit },
	{ softhca_sched_init, softhca_sched_exit },
	{ softhca_pci_sysfs_init, softhca_pci_sysfs_exit },
	{ softhca_capture_init, softhca_capture_exit },
	{ softhca_roce_init, softhca_roce_exit },
	{ softhca_devices_init, softhca_devices_exit },
	{ softhca_probes_init, softhca_probes_exit },
};

static void exit_parts(int count)
{
	while (count--)
		parts[count].exit();
}

static int __init softhca_init(void)
{
	softhca_ib_vcrc_init();
	for (int i = 0; i < ARRAY_SIZE(parts); i++) {
		int err = parts[i].init();

		if (err) {
			exit_parts(i);
			return err;
		}
	}
	return 0;
}

/* No device is left: each vendor module has waited for its own. */
static void __exit softhca_exit(void)
{
	exit_parts(ARRAY_SIZE(parts));
	if (SOFTHCA_HAS_ODP)
		softhca_odp_exit();
	/* A task that has dropped a mapping's reference to this module may still be in its code. */
	synchronize_rcu_tasks();
}

module_init(softhca_init);
module_exit(softhca_exit);

MODULE_DESCRIPTION("Core of the softhca software RDMA adapters");
MODULE_LICENSE("GPL");
MODULE_SOFTDEP("pre: ib_uverbs");
