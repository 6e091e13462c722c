// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/wait.h>

#include "check.h"

#define CASE_SECONDS	60

const char *device_name;
uint32_t gid_index;

void check_equal(const char *file, int line, const char *text, long long got, long long expected)
{
	if (got == expected)
		return;
	printf("# %s:%d: %s is %lld, not %lld (errno: %m)\n", file, line, text, got, expected);
	exit(EXIT_FAILURE);
}

void check_errno(const char *file, int line, const char *text, bool failed, int expected)
{
	int got = failed ? errno : 0;

	if (got == expected && failed == !!expected)
		return;
	printf("# %s:%d: %s gives '%s', not '%s'\n", file, line, text, strerror(got),
	       strerror(expected));
	exit(EXIT_FAILURE);
}

int run_in_child(void (*run)(void))
{
	pid_t child;
	int status;

	fflush(stdout);
	child = fork();
	expect(child >= 0);
	if (!child) {
		alarm(CASE_SECONDS);
		run();
		exit(EXIT_SUCCESS);
	}
	expect_equal(waitpid(child, &status, 0), child);
	return status;
}

static uint8_t pattern(uint32_t place, uint32_t seed)
{
	return (place + 1) * (2654435761U + 2 * seed * 40503U * 65521U) >> 24;
}

void fill(void *bytes, size_t length, uint32_t seed)
{
	for (size_t i = 0; i < length; i++)
		((uint8_t *)bytes)[i] = pattern(i, seed);
}

bool is_filled(const void *bytes, size_t length, uint32_t seed)
{
	for (size_t i = 0; i < length; i++)
		if (((const uint8_t *)bytes)[i] != pattern(i, seed))
			return false;
	return true;
}

bool is_zero(const void *bytes, size_t length)
{
	return !length || (!*(const uint8_t *)bytes && !memcmp(bytes, bytes + 1, length - 1));
}
