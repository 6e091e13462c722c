// SPDX-License-Identifier: GPL-2.0
/* Ending a case, waiting, and seeded randomness. */
#include <sched.h>
#include <stdarg.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

#define ROUNDS_BEFORE_SLEEPING 50
#define PATIENT_FACTOR 6
#define SETTLE_US 10000

struct verdict *verdict;

void fail_at(const char *where, const char *format, ...)
{
	size_t room = sizeof(verdict->reason);
	int used = snprintf(verdict->reason, room, "%s: ", where);
	va_list args;

	va_start(args, format);
	vsnprintf(verdict->reason + used, room - used, format, args);
	va_end(args);
	fflush(stdout);
	_exit(1);
}

void skip(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(verdict->reason, sizeof(verdict->reason), format, args);
	va_end(args);
	_exit(EXIT_SKIPPED);
}

void step(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(verdict->step, sizeof(verdict->step), format, args);
	va_end(args);
}

void check_equal(const char *where, const char *what, long long got, long long want)
{
	if (got != want)
		fail_at(where, "%s is %lld (%#llx), expected %lld (%#llx)", what, got, got,
			want, want);
}

int error_of(int result)
{
	return result == -1 && errno ? errno : abs(result);
}

void check_call(const char *where, const char *call, int result)
{
	if (result)
		fail_at(where, "%s: %s", call, strerror(error_of(result)));
}

void *check_made(const char *where, const char *call, void *object)
{
	if (!object)
		fail_at(where, "%s: %s", call, strerror(errno));
	return object;
}

__u64 now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

__u64 random_below(__u64 bound)
{
	static bool seeded;

	if (!seeded)
		srand48(settings.seed ^ settings.seed >> 32);
	seeded = true;
	return lrand48() % bound;
}

unsigned int wait_seconds(void)
{
	return settings.wait_seconds * (settings.patient ? PATIENT_FACTOR : 1);
}

bool keep_waiting(struct patience *patience)
{
	if (patience->rounds++ < ROUNDS_BEFORE_SLEEPING) {
		sched_yield();
		return true;
	}
	if (!patience->deadline)
		patience->deadline = now_us() + wait_seconds() * 1000000ULL;
	usleep(100);
	return now_us() < patience->deadline;
}

/* On a slow machine this can miss a fault, but it cannot invent one. */
void settle(void)
{
	usleep(SETTLE_US);
}
