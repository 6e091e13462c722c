// SPDX-License-Identifier: GPL-2.0
/* What a device tells kernel consumers about itself. */
#include "fake.h"

static void kernel_flags_include_the_models(struct kunit *test)
{
	const struct ib_device *ibdev = fake_net_new(test)->devices[0].ibdev;

	KUNIT_EXPECT_EQ(test, ibdev->attrs.kernel_cap_flags,
			IBK_BLOCK_MULTICAST_LOOPBACK | IBK_ALLOW_USER_UNREG);
}

static struct kunit_case identity_cases[] = {
	KUNIT_CASE(kernel_flags_include_the_models),
	{}
};

static struct kunit_suite identity_suite = {
	.name = "softhca_identity",
	.test_cases = identity_cases,
};

kunit_test_suite(identity_suite);
