// SPDX-License-Identifier: GPL-2.0
/* The command line, and the choice of cases. */
#include <error.h>
#include <fnmatch.h>
#include <getopt.h>
#include <netdb.h>
#include <sys/resource.h>

#include "harness.h"

static const char usage[] =
	"usage: conformance -d DEV [options] [GLOB...]\n"
	"Runs verbs conformance cases between DEV and a peer, and reports in TAP.\n"
	"A GLOB selects cases by group (transfer) or by name ('errors/remote_*').\n"
	"Without one, every group runs except 'huge'. A case is left out if it needs\n"
	"a feature that either device lacks, or is another provider's.\n"
	"\n"
	"  -d DEV       the device under test\n"
	"  -D PEER      the other end (default: DEV)\n"
	"  -g, -G N     GID index of DEV, of PEER (default: the first IPv4 GID, or\n"
	"               else GID 0; none on InfiniBand)\n"
	"  -a, -A IP    on iWARP, the address of DEV, of PEER (default: the first IPv4\n"
	"               address of its netdev)\n"
	"  -n, -N NAME  network namespace of DEV, of PEER\n"
	"  --seed N     for data patterns, PSNs and random traffic (default: 1)\n"
	"  --quick      leave out slow cases and the largest messages\n"
	"  --lossy      expect packet loss: retry sooner and wait longer\n"
	"  --wr-api     post sends with ibv_wr_*(), which DEV must have\n"
	"  --wait S     seconds until an awaited completion or event fails (default: 15)\n"
	"  --list       print the names of the cases and run none\n"
	"  --features ADAPTER\n"
	"               print which features that adapter has, and run no case\n"
	"  -v           show each case's time and what it printed\n";

struct settings settings = { .seed = 1, .wait_seconds = 15 };

static struct test_case *cases;
static struct side sides[2] = { { .gid_index = -1 }, { .gid_index = -1 } };
static const char *namespaces[2];
static bool list_only;
static char **globs;

struct side *local = &sides[0], *peer = &sides[1];

void case_register(struct test_case *test)
{
	static struct test_case **tail = &cases;

	*tail = test;
	tail = &test->next;
}

bool case_matches(const char *name, const char *glob)
{
	return !fnmatch(glob, name, FNM_LEADING_DIR | FNM_CASEFOLD);
}

static bool selected(const struct test_case *test)
{
	for (char **glob = globs; *glob; glob++)
		if (case_matches(test->name, *glob))
			return true;
	return !*globs && (list_only || !(test->needs & ON_REQUEST));
}

/* A case that does not apply to the two devices has no result, not even a skip. */
static bool applies(const struct test_case *test)
{
	unsigned int features = test->needs & ~CASE_FLAGS;

	if (settings.quick && (test->needs & SLOW))
		return false;
	if (settings.lossy && (features & (F_UC | F_UD)))
		return false;
	if (!both_have(features))
		return false;
	if (test->applies && !test->applies())
		return false;
	return !is_for_another_provider(local->profile, test->name);
}

static bool runs_reversed(const struct test_case *test)
{
	return (test->needs & BOTH_ROLES) && strcmp(local->name, peer->name);
}

static __u64 parse_number(const char *what, const char *text, __u64 most)
{
	__u64 value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, 0);
	if (errno || end == text || *end || strchr(text, '-') || value > most)
		error(2, 0, "%s must be a number from 0 to %llu, not '%s'", what, most, text);
	return value;
}

static void parse_address(const char *text, union address *address)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *found;

	if (getaddrinfo(text, NULL, &hints, &found))
		error(2, 0, "'%s' is not an IP address", text);
	memcpy(address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
}

static void parse_arguments(int argc, char **argv)
{
	static const struct option options[] = {
		{ "seed", required_argument, NULL, 's' },
		{ "wait", required_argument, NULL, 'w' },
		{ "quick", no_argument, NULL, 'q' },
		{ "lossy", no_argument, NULL, 'L' },
		{ "wr-api", no_argument, NULL, 'W' },
		{ "list", no_argument, NULL, 'l' },
		{ "features", required_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int option;

	while ((option = getopt_long(argc, argv, "d:D:g:G:a:A:n:N:vh", options, NULL)) != -1) {
		switch (option) {
		case 'd':
		case 'D':
			sides[option == 'D'].name = optarg;
			break;
		case 'g':
		case 'G':
			sides[option == 'G'].gid_index = parse_number("a GID index", optarg, 255);
			break;
		case 'a':
		case 'A':
			parse_address(optarg, &sides[option == 'A'].address);
			break;
		case 'n':
		case 'N':
			namespaces[option == 'N'] = optarg;
			break;
		case 's':
			settings.seed = parse_number("the seed", optarg, UINT64_MAX);
			break;
		case 'w':
			settings.wait_seconds = parse_number("the wait", optarg, 3600);
			break;
		case 'q':
			settings.quick = true;
			break;
		case 'L':
			settings.lossy = true;
			break;
		case 'W':
			settings.wr_api = true;
			break;
		case 'l':
			list_only = true;
			break;
		case 'f':
			print_features(optarg);
			exit(0);
		case 'v':
			settings.verbose = true;
			break;
		default:
			fputs(usage, option == 'h' ? stdout : stderr);
			exit(option == 'h' ? 0 : 2);
		}
	}
	globs = argv + optind;
}

/* A mistyped name must not look like a clean run. */
static void check_globs(void)
{
	for (char **glob = globs; *glob; glob++) {
		const struct test_case *test = cases;

		while (test && !case_matches(test->name, *glob))
			test = test->next;
		if (!test)
			error(2, 0, "no case matches '%s'; see --list", *glob);
	}
}

static void probe_sides(void)
{
	struct rlimit locked = { RLIM_INFINITY, RLIM_INFINITY };

	if (!local->name)
		error(2, 0, "name a device with -d; see --help");
	if (!peer->name) {
		peer->name = local->name;
		if (peer->gid_index < 0)
			peer->gid_index = local->gid_index;
		if (!peer->address.any.sa_family)
			peer->address = local->address;
		if (!namespaces[1])
			namespaces[1] = namespaces[0];
	}
	if (setrlimit(RLIMIT_MEMLOCK, &locked) && !getrlimit(RLIMIT_MEMLOCK, &locked)) {
		locked.rlim_cur = locked.rlim_max;
		setrlimit(RLIMIT_MEMLOCK, &locked);
	}
	side_probe(local, namespaces[0]);
	side_probe(peer, namespaces[1]);
	if (settings.wr_api && !(local->features & F_WR_API))
		error(2, 0, "the profile of %s has no ibv_wr_*()", local->name);
}

int main(int argc, char **argv)
{
	int count = 0, failed = 0;

	parse_arguments(argc, argv);
	check_globs();
	if (list_only) {
		for (const struct test_case *test = cases; test; test = test->next)
			if (selected(test))
				puts(test->name);
		return 0;
	}

	probe_sides();
	printf("TAP version 13\n# %s (%s) to %s (%s), seed %llu\n", local->name,
	       local->profile->name, peer->name, peer->profile->name, settings.seed);
	for (const struct test_case *test = cases; test; test = test->next) {
		if (!selected(test) || !applies(test))
			continue;
		failed += !case_run(test, ++count, false);
		if (runs_reversed(test))
			failed += !case_run(test, ++count, true);
	}
	if (!count)
		error(2, 0, "none of those cases applies to %s and %s", local->name, peer->name);
	printf("1..%d\n# %d of %d failed\n", count, failed, count);
	return !!failed;
}
