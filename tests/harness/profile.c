// SPDX-License-Identifier: GPL-2.0
/* Choosing a device's profile, and what follows from it. */
#include <dlfcn.h>
#include <error.h>
#include <limits.h>

#include "harness.h"

static struct profile *profiles;
static const struct profile unknown = { .name = "unknown adapter" };

/* In the order of enum feature. The shell tests and tests/pyverbs/needs use these names. */
static const char *const feature_names[] = {
	"uc", "ud", "multicast", "srq", "xrc", "atomics", "mw-type1", "mw-type2", "rereg",
	"cq-resize", "cq-ex", "timestamps", "srq-resize", "send-inv", "block-self", "cq-moderation",
	"wr-api", "odp", "device-memory", "dc", "send-imm", "write-imm", "by-hand", "acks", "iwarp",
};

void profile_register(struct profile *profile)
{
	profile->next = profiles;
	profiles = profile;
}

const struct profile *profile_find(const struct side *side)
{
	const struct ibv_device_attr *attr = &side->attr;

	for (const struct profile *profile = profiles; profile; profile = profile->next)
		if (profile->vendor_id == attr->vendor_id &&
		    (profile->part_id == attr->vendor_part_id || profile->part_id == ANY_PART) &&
		    !!(profile->features & F_IWARP) == side_is_iwarp(side))
			return profile;
	return &unknown;
}

/* The library's file is named libibverbs.so.1.<ABI>.<release>.<patch>. */
static int rdma_core_release(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[PATH_MAX];
	int number = 0;

	if (!maps)
		return 0;
	while (fgets(line, sizeof(line), maps))
		if (sscanf(basename(line), "libibverbs.so.1.%*d.%d", &number) == 1)
			break;
	fclose(maps);
	return number;
}

static unsigned int advertised_features(const struct side *side)
{
	const struct ibv_device_attr *attr = &side->attr;
	unsigned int flags = attr->device_cap_flags;

	return (side_is_iwarp(side) ? F_IWARP : F_UD | IB_TRANSPORT_FEATURES) |
	       (attr->max_mcast_grp ? F_MULTICAST : 0) | (attr->max_srq ? F_SRQ : 0) |
	       (attr->atomic_cap != IBV_ATOMIC_NONE ? F_ATOMIC : 0) |
	       (flags & IBV_DEVICE_XRC ? F_XRC : 0) |
	       (flags & IBV_DEVICE_MEM_WINDOW ? F_MW_TYPE1 : 0) |
	       (flags & IBV_DEVICE_MEM_WINDOW_TYPE_2B ? F_MW_TYPE2 : 0) |
	       (flags & IBV_DEVICE_SRQ_RESIZE ? F_SRQ_RESIZE : 0);
}

/* The tests' User-mode Linux is built without CONFIG_INFINIBAND_ON_DEMAND_PAGING. */
static bool kernel_has_odp(void)
{
	return strcmp(getenv("SOFTHCA_KERNEL") ?: "", "uml");
}

unsigned int profile_features(const struct profile *profile, const struct side *side)
{
	unsigned int features = profile->features;

	if (profile == &unknown)
		return advertised_features(side);
	if (!(features & F_IWARP))
		features |= IB_TRANSPORT_FEATURES;
	if (profile->late_features && rdma_core_release() >= profile->late_release)
		features |= profile->late_features;
	return kernel_has_odp() ? features : features & ~F_ODP;
}

/* Names the first of @features. */
const char *feature_name(unsigned int features)
{
	unsigned int bit = ffs(features) - 1;

	return bit < COUNT_OF(feature_names) ? feature_names[bit] : "an unnamed feature";
}

static void print_feature(const char *name, bool present)
{
	printf("%s %s\n", name, present ? "yes" : "no");
}

void print_features(const char *adapter)
{
	const struct profile *profile = profiles;
	unsigned int features;

	while (profile && strcasecmp(profile->name, adapter))
		profile = profile->next;
	if (!profile)
		error(2, 0, "no adapter '%s' has a profile", adapter);

	features = profile_features(profile, NULL);
	for (size_t bit = 0; bit < COUNT_OF(feature_names); bit++)
		print_feature(feature_names[bit], features & 1U << bit);
	print_feature("inline-ud", (features & F_UD) && !(profile->bugs & BUG_NO_UD_INLINE));
}

void *provider_function(const char *name)
{
	char library[NAME_MAX];

	snprintf(library, sizeof(library), "lib%s.so.1", provider_of(local->profile));
	return MADE(dlsym(MADE(dlopen(library, RTLD_NOW)), name));
}

static bool owns_case(const struct profile *profile, const char *name)
{
	const char *provider = provider_of(profile);

	return !strncmp(name, provider, strlen(provider));
}

/* A group whose name begins with a provider's, such as mlx4dv, is for that provider alone. */
bool is_for_another_provider(const struct profile *own, const char *name)
{
	for (const struct profile *profile = profiles; profile; profile = profile->next)
		if (owns_case(profile, name))
			return !owns_case(own, name);
	return false;
}
