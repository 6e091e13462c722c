// SPDX-License-Identifier: GPL-2.0
/*
 * One ring of entries serves all devices, so that an entry outlives its device and both ends
 * of a connection appear in order. Documentation/observing.md has the format of its file.
 */
#include <linux/ctype.h>
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include "base/log.h"
#include "base/trace.h"

#define LOG_ENTRIES	2048

struct log_entry {
	struct timespec64 time;
	struct softhca_process process;
	const struct softhca_rule *rule;
	u32 qpn;
	char device[IB_DEVICE_NAME_MAX];
	char text[400];
};

static DEFINE_SPINLOCK(log_lock);	/* the entries and their count; a leaf */
static struct log_entry *log_entries;
static u64 log_count;
static struct dentry *log_directory;

#define STATUS(name)	[IB_WC_##name] = #name

/* Those that an adapter reports on the transports that we have. */
const char *const softhca_status_names[] = {
	STATUS(LOC_LEN_ERR), STATUS(LOC_QP_OP_ERR), STATUS(LOC_PROT_ERR), STATUS(WR_FLUSH_ERR),
	STATUS(MW_BIND_ERR), STATUS(BAD_RESP_ERR), STATUS(LOC_ACCESS_ERR), STATUS(REM_INV_REQ_ERR),
	STATUS(REM_ACCESS_ERR), STATUS(REM_OP_ERR), STATUS(RETRY_EXC_ERR),
	STATUS(RNR_RETRY_EXC_ERR), STATUS(REM_ABORT_ERR), STATUS(FATAL_ERR),
	STATUS(RESP_TIMEOUT_ERR), STATUS(GENERAL_ERR),
};

/* Users choose the names of processes and devices, and must not forge a field with them. */
static void keep_printable(char *name)
{
	for (; *name; name++)
		if (!isascii(*name) || !isprint(*name))
			*name = '?';
}

void softhca_process_get_current(struct softhca_process *process)
{
	process->pid = task_tgid_nr(current);
	strscpy(process->name, current->group_leader->comm, sizeof(process->name));
	keep_printable(process->name);
}

void softhca_log(const struct softhca_log_subject *subject, const char *format, ...)
{
	struct log_entry *entry;
	unsigned long flags;
	va_list args;

	spin_lock_irqsave(&log_lock, flags);
	entry = &log_entries[log_count++ % LOG_ENTRIES];
	ktime_get_real_ts64(&entry->time);
	entry->process = subject->process ? *subject->process :
					    (struct softhca_process){ .name = "-" };
	entry->rule = subject->rule;
	entry->qpn = subject->qpn;
	strscpy(entry->device, subject->dev->ibdev.name, sizeof(entry->device));
	keep_printable(entry->device);
	va_start(args, format);
	vsnprintf(entry->text, sizeof(entry->text), format, args);
	va_end(args);
	if (subject->qpn != SOFTHCA_LOG_NO_QP)
		trace_softhca_error(subject->dev, subject->qpn, entry->text);
	spin_unlock_irqrestore(&log_lock, flags);
}

void softhca_log_qp(const struct softhca_qp *qp, const char *format, ...)
{
	struct softhca_log_subject subject = softhca_qp_subject(qp);

	softhca_with_vaf(format, vaf, softhca_log(&subject, "%pV", &vaf));
}

/* For a packet that reaches no QP. A peer can send any number, so only a few get an entry. */
void softhca_log_drop(struct softhca_device *dev, enum softhca_counter reason, u32 qpn,
		      const char *format, ...)
{
	struct softhca_log_subject subject = { .dev = dev, .qpn = qpn };
	u32 summary = hash_64((u64)(jiffies / HZ) << 40 | (u64)reason << 32 | qpn, 32);

	if (xchg(&dev->last_drop, summary) != summary && __ratelimit(&dev->drop_limit))
		softhca_with_vaf(format, vaf, softhca_log(&subject, "dropped a packet: %pV", &vaf));
}

/* Count a packet that is dropped for a @reason that no QP is to blame for. */
void softhca_count_drop(struct softhca_device *dev, enum softhca_counter reason)
{
	static const char *const texts[SOFTHCA_COUNTERS] = {
		[SOFTHCA_ICRC_ERRORS] = "its CRC is wrong",
		[SOFTHCA_DROPPED_MALFORMED] = "it is malformed",
		[SOFTHCA_DROPPED_BACKLOG] = "too many packets are waiting",
		[SOFTHCA_DROPPED_NO_ROUTE] = "there is no route to its destination",
		[SOFTHCA_DROPPED_OVER_MTU] = "it exceeds the MTU of a link; lower path_mtu",
		[SOFTHCA_DROPPED_NO_MEMORY] = "the kernel has no memory for it",
		[SOFTHCA_DROPPED_PORT_DOWN] = "the port is down",
	};

	softhca_count(dev, reason);
	if (texts[reason])
		softhca_log_drop(dev, reason, SOFTHCA_LOG_NO_QP, "%s", texts[reason]);
}

static int log_refusal(struct softhca_device *dev, u32 qpn, const char *verb, int err,
		       struct va_format *reason)
{
	struct softhca_log_subject subject = { .dev = dev, .qpn = qpn };
	struct softhca_process process;

	if (in_task() && !(current->flags & PF_KTHREAD)) {
		softhca_process_get_current(&process);
		subject.process = &process;
		WRITE_ONCE(dev->last_refused, current);
	}
	softhca_log(&subject, "%s refused, %s: %pV", verb, softhca_errno_name(-err), reason);
	return err;
}

int softhca_refuse(struct softhca_device *dev, const char *verb, int err, const char *format, ...)
{
	softhca_with_vaf(format, vaf, log_refusal(dev, SOFTHCA_LOG_NO_QP, verb, err, &vaf));
	return err;
}
EXPORT_SYMBOL_GPL(softhca_refuse);

int softhca_refuse_modify_qp(const struct softhca_qp *qp, int err, const char *format, ...)
{
	softhca_with_vaf(format, vaf,
			 log_refusal(qp->object.dev, qp->object.id, "modify_qp", err, &vaf));
	return err;
}
EXPORT_SYMBOL_GPL(softhca_refuse_modify_qp);

int softhca_check_range(struct softhca_device *dev, const char *verb, const char *name, u64 value,
			u64 min, u64 max)
{
	if (value >= min && value <= max)
		return 0;
	return softhca_refuse(dev, verb, -EINVAL, "%s is %llu, and this adapter takes %llu to %llu",
			      name, value, min, max);
}
EXPORT_SYMBOL_GPL(softhca_check_range);

/* A position in the file is the count of entries before it, so a reader can stay and read on. */
static void *softhca_log_start(struct seq_file *file, loff_t *position) __acquires(&log_lock)
{
	spin_lock_irq(&log_lock);
	*position = max_t(s64, *position, log_count - LOG_ENTRIES);
	return *position < log_count ? &log_entries[*position % LOG_ENTRIES] : NULL;
}

/* Interrupts are off, so each turn at the lock shows one entry. */
static void *softhca_log_next(struct seq_file *file, void *entry, loff_t *position)
{
	++*position;
	spin_unlock_irq(&log_lock);
	return softhca_log_start(file, position);
}

static void softhca_log_stop(struct seq_file *file, void *entry) __releases(&log_lock)
{
	spin_unlock_irq(&log_lock);
}

static int softhca_log_show(struct seq_file *file, void *item)
{
	const struct log_entry *entry = item;

	seq_printf(file, "%llu\t%lld.%06ld\t%s\t%s\t%s\t%d\t%s\t", file->index + 1,
		   entry->time.tv_sec, entry->time.tv_nsec / NSEC_PER_USEC, entry->device,
		   entry->rule ? softhca_rule_level(entry->rule) : "failure",
		   entry->rule ? entry->rule->name : "-", entry->process.pid, entry->process.name);
	if (entry->qpn == SOFTHCA_LOG_NO_QP)
		seq_putc(file, '-');
	else
		seq_printf(file, "%u", entry->qpn);
	seq_printf(file, "\t%s%s%s\n", entry->text, entry->rule ? ". " : "",
		   entry->rule ? entry->rule->on_a_card : "");
	return 0;
}

static const struct seq_operations softhca_log_sops = {
	.start = softhca_log_start,
	.next = softhca_log_next,
	.stop = softhca_log_stop,
	.show = softhca_log_show,
};
DEFINE_SEQ_ATTRIBUTE(softhca_log);

static int softhca_rules_show(struct seq_file *file, void *unused)
{
	for (int i = 0; i < SOFTHCA_RULES; i++)
		seq_printf(file, "%s\t%s\t%s\n", softhca_rules[i].name,
			   softhca_rule_level(&softhca_rules[i]), softhca_rules[i].on_a_card);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(softhca_rules);

int softhca_log_init(void)
{
	log_entries = vmalloc(LOG_ENTRIES * sizeof(*log_entries));
	if (!log_entries)
		return -ENOMEM;
	log_directory = debugfs_create_dir("softhca", NULL);
	debugfs_create_file("log", 0400, log_directory, NULL, &softhca_log_fops);
	debugfs_create_file("rules", 0400, log_directory, NULL, &softhca_rules_fops);
	return 0;
}

void softhca_log_exit(void)
{
	debugfs_remove(log_directory);
	vfree(log_entries);
}
