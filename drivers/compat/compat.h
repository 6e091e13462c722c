/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Forced into every source file, so that the rest is written for one kernel.
 * HAVE_NAME is defined if probes/name.c compiles; version numbers would lie,
 * since stable kernels take backports.
 */
#ifndef SOFTHCA_COMPAT_H
#define SOFTHCA_COMPAT_H

#include "features.h"

#if !IS_ENABLED(CONFIG_INFINIBAND_USER_ACCESS)
#error "softhca needs a kernel with CONFIG_INFINIBAND_USER_ACCESS"
#elif !IS_ENABLED(CONFIG_INFINIBAND_VIRT_DMA)
#error "softhca needs a kernel with CONFIG_INFINIBAND_VIRT_DMA, which CONFIG_HIGHMEM rules out"
#elif !IS_ENABLED(CONFIG_64BIT)
#error "softhca needs a kernel with CONFIG_64BIT"
#elif !IS_ENABLED(CONFIG_NETFILTER)
#error "softhca needs a kernel with CONFIG_NETFILTER"
#elif !IS_ENABLED(CONFIG_IPV6)
#error "softhca needs a kernel with CONFIG_IPV6"
#elif !IS_ENABLED(CONFIG_CRC32)
#error "softhca needs a kernel with CONFIG_CRC32"
#endif

#ifndef HAVE_VM_FLAGS_SET
#define vm_flags_set(vma, flags)	((vma)->vm_flags |= (flags))
#endif

#ifndef HAVE_HRTIMER_SETUP
#define hrtimer_setup(timer, callback, clock, mode) ({	\
	struct hrtimer *__timer = (timer);		\
							\
	hrtimer_init(__timer, clock, mode);		\
	__timer->function = (callback);			\
})
#endif

#ifndef HAVE_TIMER_DELETE_SYNC
#define timer_delete_sync	del_timer_sync
#endif

/* In shared mode every namespace has access, and the device stays in the initial one. */
#ifndef HAVE_IB_ALLOC_DEVICE_WITH_NET
#define ib_alloc_device_with_net(type, member, net) ({		\
	struct type *__dev = ib_alloc_device(type, member);	\
	struct net *__net = (net);				\
								\
	if (__dev && !rdma_dev_access_netns(&__dev->member, __net))	\
		write_pnet(&__dev->member.coredev.rdma_net, __net);	\
	__dev;							\
})
#endif

/* The parameters of get_user_pages_remote() after its pages. */
#ifdef HAVE_GUP_REMOTE_VMAS
#define SOFTHCA_GUP_NO_RETRY	NULL, NULL
#else
#define SOFTHCA_GUP_NO_RETRY	NULL
#endif

#ifdef HAVE_IB_UMEM_GET_VA
#define ib_umem_get	ib_umem_get_va
#endif

#ifdef HAVE_ZAP_SPECIAL_VMA_RANGE
#define zap_vma_ptes	zap_special_vma_range
#endif

/* The op that resizes a CQ, and the type of its count. */
#ifdef HAVE_RESIZE_USER_CQ
#define softhca_resize_cq_op	resize_user_cq
#define softhca_cq_count	unsigned int
#else
#define softhca_resize_cq_op	resize_cq
#define softhca_cq_count	int
#endif

/* The parameters of the reg_user_mr op after its flags. With no alloc_dmah op, dmah is NULL. */
#ifdef HAVE_REG_USER_MR_DMAH
#define SOFTHCA_REG_MR_PARAMETERS(...)	struct ib_dmah *dmah, __VA_ARGS__
#else
#define SOFTHCA_REG_MR_PARAMETERS(...)	__VA_ARGS__
#endif

/* The last parameter of the create_cq op, and the udata in it. */
#ifdef HAVE_CREATE_CQ_BUNDLE
#define softhca_cq_command	uverbs_attr_bundle
#define softhca_cq_udata(command) ({			\
	struct uverbs_attr_bundle *__bundle = (command);	\
							\
	__bundle ? &__bundle->driver_udata : NULL;	\
})
#else
#define softhca_cq_command	ib_udata
#define softhca_cq_udata(command)	(command)
#endif

#endif
