/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM softhca

#if !defined(SOFTHCA_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SOFTHCA_CORE_TRACE_H

#include <linux/tracepoint.h>

#include "base/device.h"
#include "proto/ib_hdr.h"

/* Every event starts with the device, and the number of a queue. */
#define QUEUE_FIELDS		__array(char, device, 24) __field(u32, id)
#define QUEUE_ASSIGN(hca, n)	do {							\
	strscpy(__entry->device, dev_name(&(hca)->ibdev.dev), sizeof(__entry->device));	\
	__entry->id = (n);								\
} while (0)

TRACE_DEFINE_ENUM(SOFTHCA_QUEUE_SEND);
TRACE_DEFINE_ENUM(SOFTHCA_QUEUE_RECV);
TRACE_DEFINE_ENUM(SOFTHCA_QUEUE_SRQ);
TRACE_DEFINE_ENUM(SOFTHCA_QUEUE_CQ);

TRACE_EVENT(softhca_doorbell,
	    TP_PROTO(const struct softhca_device *dev, const struct softhca_doorbell *doorbell),
	    TP_ARGS(dev, doorbell),
	    TP_STRUCT__entry(QUEUE_FIELDS __field(u8, queue) __field(u64, value)),
	    TP_fast_assign(QUEUE_ASSIGN(dev, doorbell->id);
			   __entry->queue = doorbell->queue;
			   __entry->value = doorbell->value;),
	    TP_printk("%s %s=%u value=%#llx", __entry->device,
		      __print_symbolic(__entry->queue, { SOFTHCA_QUEUE_SEND, "sq" },
				       { SOFTHCA_QUEUE_RECV, "rq" }, { SOFTHCA_QUEUE_SRQ, "srq" },
				       { SOFTHCA_QUEUE_CQ, "cq" }),
		      __entry->id, __entry->value));

TRACE_EVENT(softhca_send_request,
	    TP_PROTO(const struct softhca_qp *qp, const struct softhca_send *wr),
	    TP_ARGS(qp, wr),
	    TP_STRUCT__entry(QUEUE_FIELDS __field(u64, cookie) __field(u64, length)
			     __field(u32, opcode) __field(u32, flags)),
	    TP_fast_assign(QUEUE_ASSIGN(qp->object.dev, qp->object.id);
			   __entry->cookie = wr->wqe.cookie;
			   __entry->length = wr->wqe.length;
			   __entry->opcode = wr->opcode;
			   __entry->flags = wr->flags;),
	    TP_printk("%s qp=%u cookie=%#llx opcode=%u flags=%#x length=%llu", __entry->device,
		      __entry->id, __entry->cookie, __entry->opcode, __entry->flags,
		      __entry->length));

TRACE_EVENT(softhca_recv_request,
	    TP_PROTO(const struct softhca_qp *qp, const struct softhca_wqe *wqe),
	    TP_ARGS(qp, wqe),
	    TP_STRUCT__entry(QUEUE_FIELDS __field(u64, cookie) __field(u64, length)),
	    TP_fast_assign(QUEUE_ASSIGN(qp->object.dev, qp->object.id);
			   __entry->cookie = wqe->cookie;
			   __entry->length = wqe->length;),
	    TP_printk("%s qp=%u cookie=%#llx length=%llu", __entry->device, __entry->id,
		      __entry->cookie, __entry->length));

TRACE_EVENT(softhca_completion,
	    TP_PROTO(const struct softhca_wc *wc),
	    TP_ARGS(wc),
	    TP_STRUCT__entry(QUEUE_FIELDS __field(u64, cookie) __field(u32, length)
			     __field(u8, status) __field(bool, is_send)),
	    TP_fast_assign(QUEUE_ASSIGN(wc->qp->object.dev, wc->qp->object.id);
			   __entry->cookie = wc->ib.wr_id;
			   __entry->length = wc->ib.byte_len;
			   __entry->status = wc->ib.status;
			   __entry->is_send = wc->is_send;),
	    TP_printk("%s qp=%u %s cookie=%#llx status=%u length=%u", __entry->device, __entry->id,
		      __entry->is_send ? "send" : "recv", __entry->cookie, __entry->status,
		      __entry->length));

DECLARE_EVENT_CLASS(softhca_packet,
		    TP_PROTO(const struct softhca_qp *qp, const struct softhca_packet *packet),
		    TP_ARGS(qp, packet),
		    TP_STRUCT__entry(QUEUE_FIELDS __field(u32, psn) __field(u32, length)
				     __field(u8, opcode) __field(u8, syndrome)),
		    TP_fast_assign(QUEUE_ASSIGN(qp->object.dev, qp->object.id);
				   __entry->psn = packet->psn & SOFTHCA_PSN_MASK;
				   __entry->length = packet->length;
				   __entry->opcode = packet->opcode;
				   __entry->syndrome = packet->syndrome;),
		    TP_printk("%s qp=%u opcode=%#x psn=%u length=%u syndrome=%#x", __entry->device,
			      __entry->id, __entry->opcode, __entry->psn, __entry->length,
			      __entry->syndrome));

DEFINE_EVENT(softhca_packet, softhca_packet_sent,
	     TP_PROTO(const struct softhca_qp *qp, const struct softhca_packet *packet),
	     TP_ARGS(qp, packet));

DEFINE_EVENT(softhca_packet, softhca_packet_received,
	     TP_PROTO(const struct softhca_qp *qp, const struct softhca_packet *packet),
	     TP_ARGS(qp, packet));

DEFINE_EVENT(softhca_packet, softhca_packet_direct,
	     TP_PROTO(const struct softhca_qp *qp, const struct softhca_packet *packet),
	     TP_ARGS(qp, packet));

#define STATE_NAME(state)								\
	__print_symbolic(state, { 0, "RESET" }, { 1, "INIT" }, { 2, "RTR" }, { 3, "RTS" },	\
			 { 4, "SQD" }, { 5, "SQE" }, { 6, "ERR" })

TRACE_EVENT_CONDITION(softhca_qp_state,
		      TP_PROTO(const struct softhca_qp *qp, enum ib_qp_state next),
		      TP_ARGS(qp, next),
		      TP_CONDITION(qp->state != next),
		      TP_STRUCT__entry(QUEUE_FIELDS __field(u8, from) __field(u8, to)),
		      TP_fast_assign(QUEUE_ASSIGN(qp->object.dev, qp->object.id);
				     __entry->from = qp->state;
				     __entry->to = next;),
		      TP_printk("%s qp=%u %s -> %s", __entry->device, __entry->id,
				STATE_NAME(__entry->from), STATE_NAME(__entry->to)));

TRACE_EVENT(softhca_error,
	    TP_PROTO(const struct softhca_device *dev, u32 qpn, const char *reason),
	    TP_ARGS(dev, qpn, reason),
	    TP_STRUCT__entry(QUEUE_FIELDS __dynamic_array(char, reason, strlen(reason) + 1)),
	    TP_fast_assign(QUEUE_ASSIGN(dev, qpn);
			   strscpy(__get_str(reason), reason, __get_dynamic_array_len(reason));),
	    TP_printk("%s qp=%u %s", __entry->device, __entry->id, __get_str(reason)));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH base
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
