// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing the fastest CRCs. A CPU's own instructions win on silicon and lose under emulation,
 * and nothing tells the two apart as surely as a clock does.
 */
#include <crypto/hash.h>
#include <linux/moduleparam.h>
#include <linux/random.h>
#include <linux/sizes.h>
#include <linux/workqueue.h>

#include "base/crc_choice.h"
#include "proto/crc32.h"

#define TRIAL_BYTES	SZ_4K
#define TRIALS		16

struct choice {
	softhca_crc32_fn **compute;
	const char *name;
	u64 best_ns;
};

static int softhca_crc_refuse(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops shown_ops = { .set = softhca_crc_refuse, .get = param_get_charp };

static struct choice icrc = { &softhca_crc32_long, "library", U64_MAX };
module_param_cb(crc32, &shown_ops, &icrc.name, 0444);
MODULE_PARM_DESC(crc32, "Shows which CRC-32 is the fastest here: library, folded or pclmul");

static struct choice mpa_crc = { &softhca_crc32c_long, "library", U64_MAX };
module_param_cb(crc32c, &shown_ops, &mpa_crc.name, 0444);
MODULE_PARM_DESC(crc32c, "Shows which CRC-32C is the fastest here: library or folded");

/* Kernels with this option keep that code out of crc32_le(). */
#define HAS_PCLMUL	IS_ENABLED(CONFIG_CRYPTO_CRC32_PCLMUL)

static struct crypto_shash *pclmul;

/* It falls back by itself where the FPU cannot be used. Its whole state is the CRC. */
static u32 crc32_pclmul(u32 crc, const u8 *bytes, size_t length)
{
	SHASH_DESC_ON_STACK(desc, pclmul);
	u32 *state = shash_desc_ctx(desc);

	desc->tfm = pclmul;
	*state = crc;
	crypto_shash_update(desc, bytes, length);
	return *state;
}

/* The best trial counts, since any may be interrupted. */
static void try_crc32(struct choice *choice, const char *name, softhca_crc32_fn *compute,
		      const u8 *bytes)
{
	for (int i = 0; i < TRIALS; i++) {
		u64 start = ktime_get_ns(), ns;

		compute(i, bytes, TRIAL_BYTES);
		ns = ktime_get_ns() - start;
		if (ns >= choice->best_ns)
			continue;
		choice->best_ns = ns;
		WRITE_ONCE(choice->name, name);
		/* Whoever calls through it must see the hash that it uses. */
		smp_store_release(choice->compute, compute);
	}
}

static void softhca_choose_crc32(struct work_struct *work)
{
	u8 *bytes = kmalloc(TRIAL_BYTES, GFP_KERNEL);

	if (!bytes)
		return;
	get_random_bytes(bytes, TRIAL_BYTES);
	try_crc32(&mpa_crc, "library", softhca_crc32c_library, bytes);
	try_crc32(&mpa_crc, "folded", softhca_crc32c_folded, bytes);
	try_crc32(&icrc, "library", softhca_crc32_library, bytes);
	try_crc32(&icrc, "folded", softhca_crc32_folded, bytes);
	if (HAS_PCLMUL) {
		pclmul = crypto_alloc_shash("crc32-pclmul", 0, 0);
		if (!IS_ERR(pclmul))
			try_crc32(&icrc, "pclmul", crc32_pclmul, bytes);
	}
	kfree(bytes);
}

/* It may have to load a module, which the first device need not wait for. */
static DECLARE_WORK(trials, softhca_choose_crc32);

int softhca_crc_choice_init(void)
{
	queue_work(system_long_wq, &trials);
	return 0;
}

void softhca_crc_choice_exit(void)
{
	cancel_work_sync(&trials);
	if (HAS_PCLMUL && !IS_ERR_OR_NULL(pclmul))
		crypto_free_shash(pclmul);
}
