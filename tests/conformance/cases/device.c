// SPDX-License-Identifier: GPL-2.0
/* What a device says about itself. */
#include <limits.h>

#include "harness.h"

static const struct profile *known_profile(void)
{
	if (!local->profile->vendor_id)
		skip("no profile for vendor %#x, part %#x", local->attr.vendor_id,
		     local->attr.vendor_part_id);
	return local->profile;
}

TEST(device, identity, 0)
{
	const struct profile *profile = known_profile();
	bool iwarp = profile->features & F_IWARP;
	char path[PATH_MAX], description[80] = "";
	FILE *file;

	CHECK_EQ(local->device->node_type, iwarp ? IBV_NODE_RNIC : IBV_NODE_CA);
	CHECK_EQ(local->device->transport_type, iwarp ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB);
	CHECK_EQ(local->attr.phys_port_cnt, 1);
	CHECK(local->attr.node_guid);
	CHECK(local->attr.node_guid == ibv_get_device_guid(local->device));
	CHECK(local->context->num_comp_vectors >= 1);
	if (side_is_ethernet(local))
		CHECK_EQ(local->port.lid, profile->ethernet_lid);
	else
		CHECK(local->port.lid && local->port.sm_lid);

	if (!profile->node_desc)
		return;
	snprintf(path, sizeof(path), "%s/node_desc", local->device->ibdev_path);
	file = MADE(fopen(path, "r"));
	CHECK(fgets(description, sizeof(description), file));
	fclose(file);
	if (!strstr(description, profile->node_desc))
		FAIL("the node description lacks '%s': %s", profile->node_desc, description);
}

static void check_limit(const char *name, __u64 advertised, __u64 expected)
{
	if (expected && advertised != expected)
		FAIL("%s is %llu, expected %llu", name, advertised, expected);
}

TEST(device, advertised_limits, 0)
{
	const struct limits *want = &known_profile()->limits;
	const struct ibv_device_attr *attr = &local->attr;

	check_limit("max_mr_size", attr->max_mr_size, want->max_mr_size);
	check_limit("max_qp", attr->max_qp, want->max_qp);
	check_limit("max_qp_wr", attr->max_qp_wr, want->max_qp_wr);
	check_limit("max_sge", attr->max_sge, want->max_sge);
	check_limit("max_sge_rd", attr->max_sge_rd, want->max_sge_rd);
	check_limit("max_cq", attr->max_cq, want->max_cq);
	check_limit("max_cqe", attr->max_cqe, want->max_cqe);
	check_limit("max_mr", attr->max_mr, want->max_mr);
	check_limit("max_pd", attr->max_pd, want->max_pd);
	check_limit("max_qp_rd_atom", attr->max_qp_rd_atom, want->max_qp_rd_atom);
	check_limit("max_qp_init_rd_atom", attr->max_qp_init_rd_atom, want->max_qp_init_rd_atom);
	check_limit("max_srq", attr->max_srq, want->max_srq);
	check_limit("max_srq_wr", attr->max_srq_wr, want->max_srq_wr);
	check_limit("max_srq_sge", attr->max_srq_sge, want->max_srq_sge);
	check_limit("max_mcast_qp_attach", attr->max_mcast_qp_attach, want->max_mcast_qp_attach);
	check_limit("max_msg_sz", local->port.max_msg_sz, want->max_msg_sz);
	check_limit("max_mtu", mtu_bytes(local->port.max_mtu), want->max_mtu);
	check_limit("gid_tbl_len", local->port.gid_tbl_len, want->gid_tbl_len);
	CHECK(local->port.active_mtu <= local->port.max_mtu);
}

static bool has(enum feature feature)
{
	return local->features & feature;
}

TEST(device, advertised_features, 0)
{
	const struct ibv_device_attr *attr = &local->attr;
	unsigned int flags = attr->device_cap_flags;

	known_profile();
	CHECK_EQ(attr->atomic_cap != IBV_ATOMIC_NONE, has(F_ATOMIC));
	CHECK_EQ(attr->max_srq > 0, has(F_SRQ));
	CHECK_EQ(attr->max_mcast_grp > 0, has(F_MULTICAST));
	CHECK_EQ(!!(flags & IBV_DEVICE_XRC), has(F_XRC));
	CHECK_EQ(!!(flags & IBV_DEVICE_SRQ_RESIZE), has(F_SRQ_RESIZE));
	CHECK_EQ(!!(flags & IBV_DEVICE_MEM_WINDOW), has(F_MW_TYPE1));
	CHECK_EQ(!(flags & IBV_DEVICE_MEM_MGT_EXTENSIONS), has_quirk(local, Q_NO_MEM_MGT));
	CHECK_EQ(attr->max_mw > 0, has(F_MW_TYPE1));
}

TEST(device, tables, 0)
{
	bool roce = side_is_ethernet(local) && !side_is_iwarp(local);
	struct ibv_context *context = local->context;
	struct ibv_port_attr port;
	struct ibv_gid_entry gid;
	__be16 pkey;

	if (side_is_iwarp(local)) {
		CHECK_EQ(local->port.pkey_tbl_len, 0);
	} else {
		MUST(ibv_query_pkey(context, PORT, 0, &pkey));
		CHECK_EQ(be16toh(pkey), 0xffff);
	}
	CHECK(ibv_query_pkey(context, PORT, local->port.pkey_tbl_len, &pkey));

	MUST(ibv_query_gid_ex(context, PORT, local->gid_index < 0 ? 0 : local->gid_index, &gid, 0));
	CHECK_EQ(gid.gid_type, roce ? IBV_GID_TYPE_ROCE_V2 : IBV_GID_TYPE_IB);
	CHECK(ibv_query_gid_ex(context, PORT, local->port.gid_tbl_len, &gid, 0));

	CHECK(ibv_query_port(context, 0, &port));
	CHECK(ibv_query_port(context, local->attr.phys_port_cnt + 1, &port));
}

TEST(device, objects_in_use_stay, 0)
{
	struct pair pair = pair_new(IBV_QPT_RC);

	CHECK_EQ(error_of(ibv_destroy_cq(pair.a->send_cq)), EBUSY);
	CHECK_EQ(error_of(ibv_destroy_cq(pair.a->recv_cq)), EBUSY);
	CHECK_EQ(error_of(ibv_dealloc_pd(local->pd)), EBUSY);
	transfer(pair.a, pair.b, IBV_WR_SEND, 100);
	transfer(pair.b, pair.a, IBV_WR_SEND, 100);
}
