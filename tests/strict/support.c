// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <unistd.h>

#include "strict.h"

#define LOG "/sys/kernel/debug/softhca/log"
#define MAX_ENTRIES 64
#define ENTRY_BYTES 640

static FILE *log_file;
static char entries[MAX_ENTRIES][ENTRY_BYTES];
static int num_entries;

int runs(void)
{
	return getenv("RUNS") ? atoi(getenv("RUNS")) : 1;
}

static void log_read(void)
{
	char line[ENTRY_BYTES], device[64], level[16], rule[32], text[512];
	int pid;

	if (!log_file)
		log_file = MADE(fopen(LOG, "r"));
	clearerr(log_file);
	while (fgets(line, sizeof(line), log_file)) {
		if (sscanf(line, "%*u\t%*u.%*u\t%63s\t%15s\t%31s\t%d\t%*[^\t]\t%*s\t%511[^\n]",
			   device, level, rule, &pid, text) != 5)
			FAIL("a malformed entry: %s", line);
		if (pid == getpid() && num_entries < MAX_ENTRIES)
			snprintf(entries[num_entries++], ENTRY_BYTES, "%s %s %s", level, rule,
				 text);
	}
}

void log_forget(void)
{
	log_read();
	num_entries = 0;
}

bool log_has(const char *glob)
{
	log_read();
	for (int i = 0; i < num_entries; i++) {
		if (fnmatch(glob, entries[i], 0))
			continue;
		if (settings.verbose)
			puts(entries[i]);
		return true;
	}
	return false;
}

void log_expect(const char *where, const char *format, ...)
{
	struct patience patience = {};
	char glob[ENTRY_BYTES];
	va_list args;

	va_start(args, format);
	vsnprintf(glob, sizeof(glob), format, args);
	va_end(args);
	do {
		if (log_has(glob))
			return;
	} while (keep_waiting(&patience));
	for (int i = 0; i < num_entries; i++)
		puts(entries[i]);
	fail_at(where, "the log has no '%s'", glob);
}

void log_expect_none(const char *where)
{
	log_read();
	if (num_entries)
		fail_at(where, "the log has '%s'", entries[0]);
}

static void connect_altered(struct end *end, const struct end *remote, alter_t *alter)
{
	side_enter(end->side);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		struct ibv_qp_attr attr;
		int mask = end_transition(end, remote, state, &attr);

		if (alter)
			alter(&attr);
		MUST(ibv_modify_qp(end->qp, &attr, mask));
	}
}

struct pair pair_altered(const struct qp_options *options, alter_t *alter_a, alter_t *alter_b)
{
	struct pair pair = { end_new(local, options), end_new(peer, options) };

	connect_altered(pair.b, pair.a, alter_b);
	connect_altered(pair.a, pair.b, alter_a);
	return pair;
}

void alter_psn_high(struct ibv_qp_attr *attr)
{
	attr->sq_psn = (attr->sq_psn + 5000) & 0xffffff;
}

void alter_psn_low(struct ibv_qp_attr *attr)
{
	attr->sq_psn = (attr->sq_psn - 5000) & 0xffffff;
}

void alter_mtu(struct ibv_qp_attr *attr)
{
	attr->path_mtu = IBV_MTU_512;
}

void alter_qpn(struct ibv_qp_attr *attr)
{
	attr->dest_qp_num += 100;
}

void alter_destination(struct ibv_qp_attr *attr)
{
	if (side_is_ethernet(local))
		attr->ah_attr.grh.dgid.raw[15] += 100;
	else
		attr->ah_attr.dlid += 100;
}

bool has_pattern(const void *data, size_t length, __u64 tag)
{
	__u8 expected[length];

	pattern_fill(expected, length, tag, 0);
	return !memcmp(data, expected, length);
}

bool is_adapter(const char *name)
{
	return !strcmp(provider_of(local->profile), name);
}
