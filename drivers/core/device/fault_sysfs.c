// SPDX-License-Identifier: GPL-2.0
/* The files of /sys/class/infiniband/DEV/faults. A bad value changes nothing. */
#include <linux/rtnetlink.h>
#include <linux/sched/signal.h>

#include "device/fault_sysfs.h"
#include "link/link.h"
#include "queue/schedule.h"

#define MAX_LINE	128
#define MAX_WORDS	3
/* The RDMA core would never revive QP0 or QP1. */
#define FIRST_QPN	2

struct words {
	char line[MAX_LINE];
	char *word[MAX_WORDS];
};

/* Return: how many words @text has; 0 if it says "off", and -1 if they are too many. */
static int split_words(struct words *words, const char *text)
{
	char *rest = words->line, *word;
	int count = 0;

	if (strscpy(words->line, text, MAX_LINE) < 0)
		return -1;
	while ((word = strsep(&rest, " \t\r\n"))) {
		if (!*word)
			continue;
		if (count == MAX_WORDS)
			return -1;
		words->word[count++] = word;
	}
	if (count == 1 && (!strcasecmp(words->word[0], "off") || !strcmp(words->word[0], "0")))
		return 0;
	return count ?: -1;
}

/* Decimal, even with leading zeroes, or hexadecimal as the pingpong tools print QP numbers. */
static bool parse_number(const char *word, u64 min, u64 max, u64 *value)
{
	return !kstrtou64(word, strncasecmp(word, "0x", 2) ? 10 : 16, value) &&
	       *value >= min && *value <= max;
}

static int parse_setting(const char *text, u64 max, u64 *value)
{
	struct words words;
	int count = split_words(&words, text);

	*value = 0;
	return !count || (count == 1 && parse_number(words.word[0], 0, max, value)) ? 0 : -EINVAL;
}

static int parse_switch(const char *text, bool *on)
{
	struct words words;
	int count = split_words(&words, text);

	*on = count;
	if (count == 1 && (!strcmp(words.word[0], "1") || !strcasecmp(words.word[0], "on")))
		return 0;
	return count ? -EINVAL : 0;
}

/* In any letter case, with or without @prefix. Return: the index, or 0. */
static unsigned int find_name(const char *const *names, size_t count, const char *prefix,
			      const char *word)
{
	if (!strncasecmp(word, prefix, strlen(prefix)))
		word += strlen(prefix);
	while (--count)
		if (names[count] && !strcasecmp(names[count], word))
			break;
	return count;
}

static enum ib_wc_status parse_status(const char *word)
{
	u64 number;

	if (parse_number(word, 1, ARRAY_SIZE(softhca_status_names) - 1, &number))
		return softhca_status_names[number] ? number : 0;
	return find_name(softhca_status_names, ARRAY_SIZE(softhca_status_names), "IBV_WC_", word);
}

/* Return: a positive errno that user space knows, or 0. */
static int parse_errno(const char *word)
{
	u64 number;

	word += *word == '-';
	if (parse_number(word, 1, EHWPOISON, &number))
		return number;
	return find_name(softhca_errno_names, ARRAY_SIZE(softhca_errno_names), "", word);
}

static struct softhca_device *device_of(struct device *device)
{
	return rdma_device_to_drv_device(device, struct softhca_device, ibdev);
}

struct packet_attribute {
	struct device_attribute attr;
	enum softhca_packet_fault fault;
	u32 max;
};

static ssize_t softhca_show_packet(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct packet_attribute *file = container_of(attr, struct packet_attribute, attr);

	return sysfs_emit(buf, "%u\n", READ_ONCE(device_of(device)->faults.packet[file->fault]));
}

static ssize_t softhca_store_packet(struct device *device, struct device_attribute *attr,
				    const char *buf, size_t count)
{
	const struct packet_attribute *file = container_of(attr, struct packet_attribute, attr);
	struct softhca_faults *faults = &device_of(device)->faults;
	u64 value;

	if (parse_setting(buf, file->max, &value))
		return -EINVAL;
	spin_lock_irq(&faults->lock);
	WRITE_ONCE(faults->packet[file->fault], value);
	WRITE_ONCE(faults->impaired, memchr_inv(faults->packet, 0, sizeof(faults->packet)));
	spin_unlock_irq(&faults->lock);
	return count;
}

#define PACKET_ATTR(name, fault, max)                                                              \
	struct packet_attribute name = {                                                           \
		__ATTR(name, 0644, softhca_show_packet, softhca_store_packet), fault, max          \
	}

static PACKET_ATTR(drop_ppm, SOFTHCA_FAULT_DROP, SOFTHCA_PPM);
static PACKET_ATTR(duplicate_ppm, SOFTHCA_FAULT_DUPLICATE, SOFTHCA_PPM);
static PACKET_ATTR(reorder_ppm, SOFTHCA_FAULT_REORDER, SOFTHCA_PPM);
static PACKET_ATTR(corrupt_ppm, SOFTHCA_FAULT_CORRUPT, SOFTHCA_PPM);
static PACKET_ATTR(delay_us, SOFTHCA_FAULT_DELAY, SOFTHCA_MAX_DELAY_US);

static ssize_t seed_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n", READ_ONCE(device_of(device)->faults.seed));
}

static ssize_t seed_store(struct device *device, struct device_attribute *attr, const char *buf,
			  size_t count)
{
	struct softhca_faults *faults = &device_of(device)->faults;
	u64 seed;

	if (parse_setting(buf, U64_MAX, &seed))
		return -EINVAL;
	spin_lock_irq(&faults->lock);
	WRITE_ONCE(faults->seed, seed);
	prandom_seed_state(&faults->random, seed);
	spin_unlock_irq(&faults->lock);
	return count;
}
static DEVICE_ATTR_RW(seed);

static ssize_t port_down_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(device_of(device)->faults.port_down));
}

static ssize_t port_down_store(struct device *device, struct device_attribute *attr,
			       const char *buf, size_t count)
{
	struct softhca_device *dev = device_of(device);
	bool down;

	if (parse_switch(buf, &down))
		return -EINVAL;
	/* Whoever holds RTNL may be waiting to remove this file. */
	if (!rtnl_trylock())
		return restart_syscall();
	WRITE_ONCE(dev->faults.port_down, down);
	dev->link->netdev_changed(dev, NETDEV_CHANGE);
	rtnl_unlock();
	return count;
}
static DEVICE_ATTR_RW(port_down);

static void softhca_fail_qp(struct softhca_qp_priv *sqp)
{
	/* The RDMA core never revives a management QP, and without one nobody could reconnect. */
	if (sqp->qp.state == IB_QPS_RESET || softhca_qp_is_management(&sqp->qp))
		return;
	softhca_log_qp(&sqp->qp, "failed: injected through fatal");
	softhca_enter_error(sqp, IB_WC_WR_FLUSH_ERR);
	/* A pass starts watching for receives that are posted from now on. */
	softhca_qp_schedule(sqp, SOFTHCA_WAKE_ERROR);
}

static void softhca_fault_fatal(struct softhca_device *dev)
{
	softhca_count(dev, SOFTHCA_INJECTED_FATAL_EVENTS);
	softhca_visit_qps(dev, softhca_fail_qp);
	/* Last, so that the QPs which a program makes in answer are spared. */
	softhca_device_event(dev, IB_EVENT_DEVICE_FATAL);
}

static ssize_t fatal_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", READ_ONCE(device_of(device)->faults.fatal));
}

static ssize_t fatal_store(struct device *device, struct device_attribute *attr, const char *buf,
			   size_t count)
{
	struct softhca_device *dev = device_of(device);
	bool fatal;

	if (parse_switch(buf, &fatal))
		return -EINVAL;
	WRITE_ONCE(dev->faults.fatal, fatal);
	if (fatal)
		softhca_fault_fatal(dev);
	return count;
}
static DEVICE_ATTR_RW(fatal);

static ssize_t fail_qp_show(struct device *device, struct device_attribute *attr, char *buf)
{
	struct softhca_faults *faults = &device_of(device)->faults;
	ssize_t length;

	spin_lock_irq(&faults->lock);
	if (faults->qp_status == IB_WC_SUCCESS)
		length = sysfs_emit(buf, "off\n");
	else
		length = sysfs_emit(buf, "%u %s\n", faults->qpn,
				    softhca_status_names[faults->qp_status]);
	spin_unlock_irq(&faults->lock);
	return length;
}

static ssize_t fail_qp_store(struct device *device, struct device_attribute *attr, const char *buf,
			     size_t count)
{
	struct softhca_device *dev = device_of(device);
	enum ib_wc_status status = IB_WC_SUCCESS;
	struct words words;
	int given = split_words(&words, buf);
	u64 qpn = 0;

	if (given) {
		if (given != 2 || !parse_number(words.word[0], FIRST_QPN, IB_QPN_MASK, &qpn))
			return -EINVAL;
		status = parse_status(words.word[1]);
		if (status == IB_WC_SUCCESS || !xa_load(&dev->qps.entries, qpn))
			return -EINVAL;
	}
	spin_lock_irq(&dev->faults.lock);
	dev->faults.qpn = qpn;
	WRITE_ONCE(dev->faults.qp_status, status);
	spin_unlock_irq(&dev->faults.lock);
	return count;
}
static DEVICE_ATTR_RW(fail_qp);

static ssize_t fail_verb_show(struct device *device, struct device_attribute *attr, char *buf)
{
	struct softhca_faults *faults = &device_of(device)->faults;
	ssize_t length;

	spin_lock_irq(&faults->lock);
	if (faults->verb == SOFTHCA_VERB_NONE)
		length = sysfs_emit(buf, "off\n");
	else
		length = sysfs_emit(buf, "%s %u %d\n", softhca_verb_names[faults->verb],
				    faults->verb_countdown, faults->verb_errno);
	spin_unlock_irq(&faults->lock);
	return length;
}

static ssize_t fail_verb_store(struct device *device, struct device_attribute *attr,
			       const char *buf, size_t count)
{
	struct softhca_faults *faults = &device_of(device)->faults;
	enum softhca_verb verb = SOFTHCA_VERB_NONE;
	struct words words;
	int given = split_words(&words, buf);
	u64 countdown = 0;
	int err = 0;

	if (given) {
		if (given != 3 || !parse_number(words.word[1], 1, U32_MAX, &countdown))
			return -EINVAL;
		verb = find_name(softhca_verb_names, SOFTHCA_VERBS, "ibv_", words.word[0]);
		err = parse_errno(words.word[2]);
		if (verb == SOFTHCA_VERB_NONE || !err)
			return -EINVAL;
	}
	spin_lock_irq(&faults->lock);
	faults->verb_countdown = countdown;
	faults->verb_errno = err;
	WRITE_ONCE(faults->verb, verb);
	spin_unlock_irq(&faults->lock);
	return count;
}
static DEVICE_ATTR_RW(fail_verb);

static ssize_t strict_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return softhca_strict_emit(buf, softhca_strict_of(device_of(device)));
}

static ssize_t strict_store(struct device *device, struct device_attribute *attr, const char *buf,
			    size_t count)
{
	int mode = softhca_strict_parse(buf);

	if (mode < 0)
		return mode;
	WRITE_ONCE(device_of(device)->faults.strict, mode);
	return count;
}
static DEVICE_ATTR_RW(strict);

static ssize_t ignored_rules_show(struct device *device, struct device_attribute *attr, char *buf)
{
	unsigned long ignored = READ_ONCE(device_of(device)->faults.ignored_rules), rule;
	int length = 0;

	for_each_set_bit(rule, &ignored, SOFTHCA_RULES)
		length += sysfs_emit_at(buf, length, "%s%s", length ? "," : "",
					softhca_rules[rule].name);
	return length + sysfs_emit_at(buf, length, "%s\n", ignored ? "" : "off");
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && !strncasecmp(text, word, length);
}

static ssize_t ignored_rules_store(struct device *device, struct device_attribute *attr,
				   const char *buf, size_t count)
{
	static const char separators[] = ", \t\r\n";
	unsigned long ignored = 0;

	while (*(buf += strspn(buf, separators))) {
		size_t length = strcspn(buf, separators);
		int rule = 0;

		while (rule < SOFTHCA_RULES && !is_word(buf, length, softhca_rules[rule].name))
			rule++;
		if (rule < SOFTHCA_RULES)
			ignored |= BIT(rule);
		else if (!is_word(buf, length, "off"))
			return -EINVAL;
		buf += length;
	}
	WRITE_ONCE(device_of(device)->faults.ignored_rules, ignored);
	return count;
}
static DEVICE_ATTR_RW(ignored_rules);

static struct attribute *fault_attrs[] = {
	&drop_ppm.attr.attr,
	&duplicate_ppm.attr.attr,
	&reorder_ppm.attr.attr,
	&corrupt_ppm.attr.attr,
	&delay_us.attr.attr,
	&dev_attr_seed.attr,
	&dev_attr_port_down.attr,
	&dev_attr_fatal.attr,
	&dev_attr_fail_qp.attr,
	&dev_attr_fail_verb.attr,
	&dev_attr_strict.attr,
	&dev_attr_ignored_rules.attr,
	NULL
};

const struct attribute_group softhca_faults_group = { .name = "faults", .attrs = fault_attrs };
