// SPDX-License-Identifier: GPL-2.0
/* Failing a verb or a work request on demand. */
#include "base/log.h"

#define VERB(verb, name)	[verb] = name,

const char *const softhca_verb_names[] = { SOFTHCA_NAMED_VERBS(VERB) };

#define ERRNO(name)	[name] = #name

/* The kernel's own names are optional. Any other errno can be given as a number. */
const char *const softhca_errno_names[] = {
	ERRNO(EPERM), ERRNO(ENOENT), ERRNO(EINTR), ERRNO(EIO), ERRNO(ENXIO), ERRNO(E2BIG),
	ERRNO(EBADF), ERRNO(EAGAIN), ERRNO(ENOMEM), ERRNO(EACCES), ERRNO(EFAULT), ERRNO(EBUSY),
	ERRNO(EEXIST), ERRNO(ENODEV), ERRNO(EINVAL), ERRNO(ENFILE), ERRNO(EMFILE), ERRNO(ENOSPC),
	ERRNO(ERANGE), ERRNO(ENODATA), ERRNO(EPROTO), ERRNO(EOVERFLOW),
	ERRNO(EPROTONOSUPPORT), ERRNO(EOPNOTSUPP), ERRNO(EADDRNOTAVAIL), ERRNO(ENETDOWN),
	ERRNO(ENETUNREACH), ERRNO(ENOBUFS), ERRNO(ETIMEDOUT), ERRNO(EHOSTUNREACH), ERRNO(EDQUOT),
};

/* Return: the errno that this call must fail with, or 0. */
int softhca_fault_in_verb(struct ib_device *ibdev, enum softhca_verb verb)
{
	struct softhca_device *dev = to_sdev(ibdev);
	struct softhca_faults *faults = &dev->faults;
	unsigned long flags;
	int err = 0;

	if (likely(READ_ONCE(faults->verb) != verb))
		return 0;
	spin_lock_irqsave(&faults->lock, flags);
	if (faults->verb == verb && !--faults->verb_countdown) {
		WRITE_ONCE(faults->verb, SOFTHCA_VERB_NONE);
		softhca_count(dev, SOFTHCA_INJECTED_VERB_FAILURES);
		err = -faults->verb_errno;
	}
	spin_unlock_irqrestore(&faults->lock, flags);
	if (err)
		softhca_refuse(dev, softhca_verb_names[verb], err, "injected through fail_verb");
	return err;
}

/* Return: the status that is waiting to be injected into @qpn, which happens only once. */
enum ib_wc_status softhca_fault_take(struct softhca_device *dev, u32 qpn)
{
	struct softhca_faults *faults = &dev->faults;
	enum ib_wc_status status = IB_WC_SUCCESS;
	unsigned long flags;

	spin_lock_irqsave(&faults->lock, flags);
	if (faults->qpn == qpn) {
		status = faults->qp_status;
		WRITE_ONCE(faults->qp_status, IB_WC_SUCCESS);
	}
	spin_unlock_irqrestore(&faults->lock, flags);
	return status;
}
