// SPDX-License-Identifier: GPL-2.0
/*
 * usage: irdma-abi /dev/infiniband/uverbsN irdma|x722
 *
 * Writes uverbs commands as older and newer irdma providers would, and wrong
 * ones as none would. Prints TAP.
 */
#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/ib_user_verbs.h>
#include <softhca/irdma-abi.h>

#define PAGE		4096
#define SHADOW		64
#define UNWRITTEN	0xee

static const char *path;
static int fd = -1, results, failures;
static __u32 pd, cq;

static void expect(const char *what, long long got, long long want)
{
	printf("%sok %d - %s\n", got == want ? "" : "not ", ++results, what);
	if (got != want) {
		printf("# got %lld, expected %lld\n", got, want);
		failures++;
	}
}

static void must(const char *what, int err)
{
	if (err)
		error(1, err, "%s", what);
}

struct part {
	void *bytes;
	size_t size;
};

#define PART(object) ((struct part){ &(object), sizeof(object) })
#define NOTHING ((struct part){ "", 0 })

/* Each direction has a common part and then the vendor's. Returns an errno. */
static int command(__u32 number, struct part request, struct part vendor_request,
		   struct part response, struct part vendor_response)
{
	size_t length = sizeof(struct ib_uverbs_cmd_hdr) + request.size + vendor_request.size;
	struct ib_uverbs_cmd_hdr header = {
		.command = number,
		.in_words = length / 4,
		.out_words = (response.size + vendor_response.size) / 4,
	};
	char in[256], out[256];
	__u64 out_address = (uintptr_t)out;

	memset(out, UNWRITTEN, sizeof(out));
	memcpy(request.bytes, &out_address, sizeof(out_address));
	memcpy(in, &header, sizeof(header));
	memcpy(in + sizeof(header), request.bytes, request.size);
	memcpy(in + sizeof(header) + request.size, vendor_request.bytes, vendor_request.size);
	if (write(fd, in, length) < 0)
		return errno;

	if (out[response.size + vendor_response.size] != (char)UNWRITTEN)
		error(1, 0, "verb %u wrote past its response", number);
	memcpy(response.bytes, out, response.size);
	memcpy(vendor_response.bytes, out + response.size, vendor_response.size);
	return 0;
}

static struct irdma_alloc_ucontext_resp context;

static int open_context(__u8 version, __u64 comp_mask, size_t request_size, size_t response_size)
{
	struct irdma_alloc_ucontext_req vendor;
	struct ib_uverbs_get_context_resp resp;
	struct ib_uverbs_get_context req;

	if (fd >= 0)
		close(fd);
	fd = open(path, O_RDWR);
	must(path, fd < 0 ? errno : 0);

	/* rdma-core 44 leaves the reserved bytes unset. */
	memset(&vendor, 0xff, sizeof(vendor));
	vendor.userspace_ver = version;
	vendor.comp_mask = comp_mask;
	memset(&context, 0, sizeof(context));
	return command(IB_USER_VERBS_CMD_GET_CONTEXT, PART(req),
		       (struct part){ &vendor, request_size }, PART(resp),
		       (struct part){ &context, response_size });
}

static int register_region(__u64 address, size_t length, struct irdma_mem_reg_req vendor)
{
	struct ib_uverbs_reg_mr req = {
		.start = address,
		.hca_va = address,
		.length = length,
		.pd_handle = pd,
		.access_flags = IB_UVERBS_ACCESS_LOCAL_WRITE,
	};
	struct ib_uverbs_reg_mr_resp resp;

	return command(IB_USER_VERBS_CMD_REG_MR, PART(req), PART(vendor), PART(resp), NOTHING);
}

static __u64 new_memory(size_t length)
{
	void *memory;

	must("allocating", posix_memalign(&memory, PAGE, length));
	return (uintptr_t)memset(memory, 0, length);
}

static __u64 new_region(size_t length, struct irdma_mem_reg_req vendor)
{
	__u64 address = new_memory(length);

	must("registering", register_region(address, length, vendor));
	return address;
}

static __u64 one_page_region(__u16 type, size_t length)
{
	return new_region(length, (struct irdma_mem_reg_req){ .reg_type = type, .cq_pages = 1 });
}

static int create_cq(__u32 slots, __u64 ring, size_t shadow_length)
{
	struct irdma_create_cq_req vendor = {
		.user_cq_buf = ring,
		.user_shadow_area = one_page_region(IRDMA_MEMREG_TYPE_CQ, shadow_length),
	};
	struct ib_uverbs_create_cq req = { .cqe = slots, .comp_channel = -1 };
	struct irdma_create_cq_resp vendor_resp;
	struct ib_uverbs_create_cq_resp resp;
	int err;

	err = command(IB_USER_VERBS_CMD_CREATE_CQ, PART(req), PART(vendor), PART(resp),
		      PART(vendor_resp));
	if (!err)
		cq = resp.cq_handle;
	return err;
}

static void alloc_pd(void)
{
	struct irdma_alloc_pd_resp vendor_resp;
	struct ib_uverbs_alloc_pd_resp resp;
	struct ib_uverbs_alloc_pd req;

	must("PD", command(IB_USER_VERBS_CMD_ALLOC_PD, PART(req), NOTHING, PART(resp),
			   PART(vendor_resp)));
	pd = resp.pd_handle;
}

/* Leaves a new context, with a PD and a CQ. */
static void start_over(__u64 comp_mask, size_t request_size)
{
	must("opening", open_context(IRDMA_ABI_VER, comp_mask, request_size, sizeof(context)));
	alloc_pd();
	must("CQ", create_cq(128, one_page_region(IRDMA_MEMREG_TYPE_CQ, PAGE), SHADOW));
}

static struct irdma_create_qp_resp qp;
static size_t qp_response_size = sizeof(qp);

/* With one SGE each way, a send takes two quanta and a receive one. */
static int create_qp(__u32 sends, __u32 receives, __u16 sq_pages, size_t shadow_length,
		     size_t request_size)
{
	struct irdma_mem_reg_req region = {
		.reg_type = IRDMA_MEMREG_TYPE_QP,
		.sq_pages = sq_pages,
		.rq_pages = 1,
	};
	struct irdma_create_qp_req vendor[2] = {
		{ .user_wqe_bufs = new_region((sq_pages + 1) * PAGE + shadow_length, region) },
	};
	struct ib_uverbs_create_qp req = {
		.pd_handle = pd,
		.send_cq_handle = cq,
		.recv_cq_handle = cq,
		.max_send_wr = sends,
		.max_recv_wr = receives,
		.max_send_sge = 1,
		.max_recv_sge = 1,
		.qp_type = IB_UVERBS_QPT_RC,
	};
	struct ib_uverbs_create_qp_resp resp;

	return command(IB_USER_VERBS_CMD_CREATE_QP, PART(req), (struct part){ vendor, request_size },
		       PART(resp), (struct part){ &qp, qp_response_size });
}

static void contexts(void)
{
	expect("the context request of rdma-core 44", open_context(5, 0, 8, 64), 0);
	expect("its response reaches the generation", context.hw_rev, 2);
	expect("a response that ends with comp_mask", open_context(5, 0, 16, 72), 0);
	expect("the options are named unasked", context.comp_mask,
	       IRDMA_ALLOC_UCTX_USE_RAW_ATTR | IRDMA_ALLOC_UCTX_MIN_HW_WQ_SIZE);
	expect("a request for every option", open_context(5, ~0ULL, 16, 80), 0);
	expect("only the known ones are granted", context.comp_mask,
	       IRDMA_ALLOC_UCTX_USE_RAW_ATTR | IRDMA_ALLOC_UCTX_MIN_HW_WQ_SIZE);
	expect("the least queue size is given", context.min_hw_wq_size, 8);
	expect("version 4", open_context(4, 0, 8, 64), 0);
	expect("version 3 is refused", open_context(3, 0, 8, 64), EINVAL);
	expect("version 6 is refused", open_context(6, 0, 8, 64), EINVAL);
	expect("a truncated request is refused", open_context(5, 0, 4, 64), EINVAL);
	expect("the i40iw library's response is refused", open_context(5, 0, 8, 16), EOPNOTSUPP);
}

static void depths(void)
{
	start_over(0, 8);
	expect("a QP asked for by ring size", create_qp(512, 32, 8, SHADOW, 16), 0);
	expect("its send ring", qp.actual_sq_size, 512);
	expect("its receive ring", qp.actual_rq_size, 32);
	expect("a size that no ring has is refused", create_qp(200, 20, 8, SHADOW, 16), EINVAL);

	start_over(IRDMA_ALLOC_UCTX_USE_RAW_ATTR, 16);
	expect("a QP asked for by raw depth", create_qp(200, 20, 8, SHADOW, 32), 0);
	expect("its send ring", qp.actual_sq_size, 512);
	expect("its receive ring", qp.actual_rq_size, 32);
	expect("no iWARP set-up", qp.lsmm, 0);
	expect("it may be offered push mode", qp.qp_caps & IRDMA_PUSH_MODE, IRDMA_PUSH_MODE);
}

static void wrong_regions(void)
{
	struct irdma_mem_reg_req srq = { .reg_type = IRDMA_MEMREG_TYPE_SRQ };
	struct irdma_mem_reg_req unknown = { .reg_type = 4 };

	start_over(IRDMA_ALLOC_UCTX_USE_RAW_ATTR, 16);
	expect("a region for an SRQ", register_region(new_memory(PAGE), PAGE, srq), EOPNOTSUPP);
	expect("a region of no known type", register_region(new_memory(PAGE), PAGE, unknown), EINVAL);
	expect("a CQ in unregistered memory", create_cq(4, new_memory(PAGE), SHADOW), EINVAL);
	expect("a CQ in an ordinary region",
	       create_cq(4, one_page_region(IRDMA_MEMREG_TYPE_MEM, PAGE), SHADOW), EINVAL);
	expect("a CQ in a QP's region",
	       create_cq(4, one_page_region(IRDMA_MEMREG_TYPE_QP, PAGE), SHADOW), EINVAL);
	expect("a CQ larger than its region",
	       create_cq(130, one_page_region(IRDMA_MEMREG_TYPE_CQ, PAGE), SHADOW), EINVAL);
	expect("a CQ with a short shadow area",
	       create_cq(4, one_page_region(IRDMA_MEMREG_TYPE_CQ, PAGE), SHADOW - 1), EINVAL);
	expect("a QP with too few pages", create_qp(200, 20, 4, SHADOW, 16), EINVAL);
	expect("a QP with a short shadow area", create_qp(200, 20, 8, SHADOW - 1, 16), EINVAL);
	expect("a truncated QP request", create_qp(200, 20, 8, SHADOW, 8), EINVAL);
	expect("the context still works", create_qp(200, 20, 8, SHADOW, 16), 0);
}

/* libi40iw has short responses. The figures are those of the driver's i40iw_hw.h. */
static void first_generation(void)
{
	expect("today's request", open_context(5, 0, 16, 80), 0);
	expect("the generation", context.hw_rev, 1);
	expect("no features", context.feature_flags, 0);
	expect("the chunk", context.max_hw_sq_chunk, 2);
	expect("the largest receive ring", context.max_hw_rq_quanta, 16384);

	expect("libi40iw's request", open_context(4, 0, 8, 16), 0);
	expect("its own version comes back", context.kernel_ver, 4);
	expect("the PDs", context.max_pds, 32768);
	expect("twice the depth", context.wq_size, 1790);
	alloc_pd();
	expect("a CQ with no room for its shadow area",
	       create_cq(128, one_page_region(IRDMA_MEMREG_TYPE_CQ, PAGE), SHADOW), EINVAL);
	expect("a CQ that its shadow area follows",
	       create_cq(128, one_page_region(IRDMA_MEMREG_TYPE_CQ, PAGE + SHADOW), SHADOW), 0);
	qp_response_size = 20;
	expect("a QP of version 4, with receives of one quantum", create_qp(512, 128, 4, SHADOW, 16), 0);
	expect("it has no push page", qp.push_idx, 0xffff);
	expect("its first WQE is the driver's", qp.lsmm, 1);

	must("opening", open_context(5, 0, 8, 16));
	alloc_pd();
	must("CQ", create_cq(128, one_page_region(IRDMA_MEMREG_TYPE_CQ, PAGE + SHADOW), SHADOW));
	expect("in version 5 a receive takes four", create_qp(512, 128, 4, SHADOW, 16), EINVAL);
	expect("so a page holds 32", create_qp(512, 32, 4, SHADOW, 16), 0);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		error(2, 0, "usage: irdma-abi /dev/infiniband/uverbsN irdma|x722");
	path = argv[1];

	if (!strcmp(argv[2], "x722")) {
		first_generation();
	} else {
		contexts();
		depths();
		wrong_regions();
	}
	printf("1..%d\n", results);
	return !!failures;
}
