// SPDX-License-Identifier: GPL-2.0
/* umap-tests DEVICE GID-INDEX GROUP...: runs the groups' cases, and prints TAP. */
#include <err.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "check.h"

static const struct {
	const char *name;
	const struct test_case *cases;
} groups[] = {
	{ "transfer", transfer_cases },
	{ "srq", srq_cases },
	{ "cq", cq_cases },
	{ "error", error_cases },
	{ "layout", layout_cases },
	{ "refusal", refusal_cases },
	{ "lifetime", lifetime_cases },
	{ "removal", removal_cases },
};

static const struct test_case *find_group(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		if (!strcmp(groups[i].name, name))
			return groups[i].cases;
	errx(EXIT_FAILURE, "there is no group '%s'", name);
}

static bool passes(const char *group, const struct test_case *test)
{
	time_t start = time(NULL);
	int status = run_in_child(test->run);

	if (WIFSIGNALED(status))
		printf("# %s\n", strsignal(WTERMSIG(status)));
	printf("%s - %s: %s # %ld s\n", status ? "not ok" : "ok", group, test->name,
	       (long)(time(NULL) - start));
	return !status;
}

int main(int argc, char **argv)
{
	bool passed = true;

	if (argc < 4)
		errx(EXIT_FAILURE, "usage: umap-tests DEVICE GID-INDEX GROUP...");
	device_name = argv[1];
	gid_index = atoi(argv[2]);
	for (int i = 3; i < argc; i++)
		for (const struct test_case *test = find_group(argv[i]); test->run; test++)
			passed &= passes(argv[i], test);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
