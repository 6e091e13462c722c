/* SPDX-License-Identifier: GPL-2.0 */
/* Cases and assertions. Each case has a process of its own, which a failure ends. */
#ifndef UMAP_CHECK_H
#define UMAP_CHECK_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define PAGE			((size_t)getpagesize())

/* A group is an array of these, which ends with an empty one. */
struct test_case {
	const char *name;
	void (*run)(void);
};

extern const struct test_case transfer_cases[], srq_cases[], cq_cases[], error_cases[],
	layout_cases[], refusal_cases[], lifetime_cases[], removal_cases[];

/* From the command line. */
extern const char *device_name;
extern uint32_t gid_index;

void check_equal(const char *file, int line, const char *text, long long got, long long expected);
void check_errno(const char *file, int line, const char *text, bool failed, int expected);

#define expect_equal(got, expected)	check_equal(__FILE__, __LINE__, #got, got, expected)
#define expect(condition)		check_equal(__FILE__, __LINE__, #condition, !!(condition), 1)
/* For a call that returns 0 or -1, and for one that returns an object or NULL. */
#define expect_done(call)		check_errno(__FILE__, __LINE__, #call, call, 0)
#define expect_error(call, error)	check_errno(__FILE__, __LINE__, #call, (call) < 0, error)
#define expect_null(call, error)	check_errno(__FILE__, __LINE__, #call, !(call), error)

/* Return: the wait status of a child that has called @run. */
int run_in_child(void (*run)(void));

/* Bytes that depend on their place and on @seed. */
void fill(void *bytes, size_t length, uint32_t seed);
bool is_filled(const void *bytes, size_t length, uint32_t seed);
bool is_zero(const void *bytes, size_t length);

#endif
