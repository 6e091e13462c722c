// SPDX-License-Identifier: GPL-2.0
/* The fake vendor's model and devices. No process uses it, so it needs no rings of its own. */
#include <linux/mman.h>
#include <net/addrconf.h>
#include <rdma/ib_cache.h>

#include "fake.h"
#include "queue/kernel_format.h"

static int open_context(struct softhca_context *ctx, struct ib_udata *udata)
{
	return 0;
}

static int create_ah(struct softhca_context *ctx, struct softhca_ah *ah, struct ib_udata *udata)
{
	return softhca_ah_publish(ah, 0, U16_MAX);
}

static const struct softhca_doorbell_layout one_page = {
	.ranges = { { PAGE_SIZE, SOFTHCA_PAGE_PASSIVE } },
};

static struct softhca_abi fake_abi;

const struct softhca_model fake_model = {
	.name = "Fake",
	.hca_type = "fake",
	.board_id = "fake",
	.fw_version = "1",
	.driver_id = RDMA_DRIVER_UNKNOWN,
	.attrs = {
		.device_cap_flags = IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B |
				    IB_DEVICE_XRC | IB_DEVICE_MEM_MGT_EXTENSIONS,
		.kernel_cap_flags = IBK_BLOCK_MULTICAST_LOOPBACK,
		.max_mr_size = FAKE_MAX_BYTES,
		.max_pd = FAKE_MAX_OBJECTS,
		.max_mr = FAKE_MAX_OBJECTS,
		.max_mw = FAKE_MAX_OBJECTS / 2,
		.max_cq = FAKE_MAX_OBJECTS,
		.max_qp = FAKE_MAX_OBJECTS,
		.max_srq = FAKE_MAX_OBJECTS,
		.max_ah = FAKE_MAX_OBJECTS,
		.max_cqe = 4096,
		.max_qp_wr = 1024,
		.max_srq_wr = 1024,
		.max_send_sge = FAKE_SGES,
		.max_recv_sge = FAKE_SGES,
		.max_srq_sge = FAKE_SGES,
		.max_qp_rd_atom = FAKE_RD_ATOMIC,
		.max_qp_init_rd_atom = FAKE_RD_ATOMIC,
		.atomic_cap = IB_ATOMIC_HCA,
		.max_mcast_grp = 3,
		.max_mcast_qp_attach = 2,
		.max_total_mcast_qp_attach = 5,
	},
	.limits = {
		.send_opcodes = BIT_ULL(IB_WR_BIND_MW) | BIT_ULL(IB_WR_LOCAL_INV),
		.first_qpn = 2,
		.last_qpn = 2 * FAKE_MAX_OBJECTS,
		.max_inline = FAKE_INLINE,
		.qp_types = BIT(IB_QPT_RC) | BIT(IB_QPT_UC) | BIT(IB_QPT_UD) |
			    BIT(IB_QPT_XRC_INI) | BIT(IB_QPT_XRC_TGT),
	},
	.port = {
		.max_mtu = IB_MTU_4096,
		.max_msg_size = FAKE_MAX_BYTES,
		.gids = 8,
		.pkeys = 1,
		.width = IB_WIDTH_1X,
		.speed = IB_SPEED_SDR,
	},
	.abi = &fake_abi,
};

SOFTHCA_LINK_TYPE(fake_type, "fake", &fake_model, SOFTHCA_ROCE_V2);

static struct softhca_link_type *const fake_types[] = { &fake_type, NULL };

static void unregister_vendor(void *unused)
{
	softhca_unregister_types(fake_types);
}

static void register_vendor(struct kunit *test)
{
	fake_abi = softhca_kernel_abi;
	fake_abi.doorbells = &one_page;
	fake_abi.open = open_context;
	fake_abi.create_ah = create_ah;
	KUNIT_ASSERT_EQ(test, softhca_register_types(fake_types), 0);
	fake_defer(test, unregister_vendor, NULL);
}

static bool find_gid(struct fake_device *device)
{
	const struct ib_gid_attr *attr;

	attr = rdma_find_gid_by_port(device->ibdev, &device->gid, IB_GID_TYPE_ROCE_UDP_ENCAP, 1,
				     NULL);
	if (IS_ERR(attr))
		return false;
	device->gid_index = attr->index;
	rdma_put_gid_attr(attr);
	return true;
}

static bool is_ready(struct fake_device *device, struct net_device *netdev)
{
	const struct in6_addr *address = (const struct in6_addr *)&device->gid;
	struct ib_port_attr port;

	return !ib_query_port(device->ibdev, 1, &port) && port.state == IB_PORT_ACTIVE &&
	       ipv6_chk_addr(&init_net, address, netdev, true) && find_gid(device);
}

static void add_device(struct kunit *test, struct fake_net *net, int end)
{
	struct net_device *netdev = net->link->ends[end];
	struct fake_device *device = &net->devices[end];
	const char *name = end ? "fake1" : "fake0";

	KUNIT_ASSERT_EQ(test, fake_type.ops.newlink(name, netdev), 0);
	device->test = test;
	device->ibdev = ib_device_get_by_name(name, RDMA_DRIVER_UNKNOWN);
	KUNIT_ASSERT_NOT_NULL(test, device->ibdev);
	/* It stays until the vendor is unregistered. */
	ib_device_put(device->ibdev);

	memcpy(&device->gid, &net->link->addresses[end], sizeof(device->gid));
	fake_wait_until(test, is_ready(device, netdev));
	device->pd = fake_pd_new(device);
}

struct fake_net *fake_net_new(struct kunit *test)
{
	struct fake_net *net = kunit_kzalloc(test, sizeof(*net), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, net);
	net->link = lossy_link_new(test);
	register_vendor(test);
	add_device(test, net, 0);
	add_device(test, net, 1);
	return net;
}

static void close_context(void *ibucontext)
{
	((struct ib_ucontext *)ibucontext)->device->ops.dealloc_ucontext(ibucontext);
}

struct ib_ucontext *fake_open(struct fake_device *device)
{
	struct ib_ucontext *ibucontext = kunit_kzalloc(device->test,
						       device->ibdev->ops.size_ib_ucontext,
						       GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(device->test, ibucontext);
	ibucontext->device = device->ibdev;
	KUNIT_ASSERT_EQ(device->test, device->ibdev->ops.alloc_ucontext(ibucontext, NULL), 0);
	fake_defer(device->test, close_context, ibucontext);
	return ibucontext;
}

unsigned long fake_user_memory(struct kunit *test, size_t length)
{
	unsigned long address = kunit_vm_mmap(test, NULL, 0, length, PROT_READ | PROT_WRITE,
					      MAP_PRIVATE | MAP_ANONYMOUS, 0);

	KUNIT_ASSERT_TRUE(test, address && !IS_ERR_VALUE(address));
	return address;
}
