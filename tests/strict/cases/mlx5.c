// SPDX-License-Identifier: GPL-2.0
/* The reasons that only mlx5 gives. */
#include <stdlib.h>

#include "strict.h"

static bool is_mlx5(void)
{
	return is_adapter("mlx5");
}

TEST(reason, none_for_a_probe, 0, .applies = is_mlx5)
{
	log_forget();
	side_open(local);
	EXPECT_NO_LOG();
}

TEST(reason, wqe_signatures, 0, .applies = is_mlx5)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC, .cap.max_send_wr = 1 };

	attr.send_cq = cq_new(local, 1);
	attr.recv_cq = attr.send_cq;
	setenv("MLX5_QP_SIGNATURE", "1", 1);
	log_forget();
	CHECK(!ibv_create_qp(local->pd, &attr));
	EXPECT_LOG("failure - create_qp refused, EOPNOTSUPP: *no WQE signatures*");
}

TEST(reason, no_sqd, 0, .applies = is_mlx5)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_SQD };
	struct pair pair = pair_new(IBV_QPT_RC);

	log_forget();
	CHECK_EQ(error_of(ibv_modify_qp(pair.a->qp, &attr, IBV_QP_STATE)), EINVAL);
	EXPECT_LOG("failure - modify_qp refused, EINVAL: *no SQD state");
}
