// SPDX-License-Identifier: GPL-2.0
/* A device's faults and counters, and other small files. */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <time.h>

#include "robustness.h"

static void write_formatted(const char *path, const char *format, va_list args)
{
	int fd = open(path, O_WRONLY);
	char text[128];
	int length = vsnprintf(text, sizeof(text), format, args);

	if (fd < 0 || write(fd, text, length) != length)
		FAIL("writing '%s' to %s: %s", text, path, strerror(errno));
	close(fd);
}

void file_write(const char *path, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_formatted(path, format, args);
	va_end(args);
}

static const char *contents(FILE *stream)
{
	static char text[16 * KIB];

	text[fread(text, 1, sizeof(text) - 1, stream)] = '\0';
	return text;
}

static __attribute__((returns_nonnull)) const char *file_contents(const char *path)
{
	FILE *file = fopen(path, "r");
	const char *text;

	if (!file)
		FAIL("%s: %s", path, strerror(errno));
	text = contents(file);
	fclose(file);
	return text;
}

static long long number_after(const char *label, const char *text)
{
	const char *found = strstr(text, label);

	if (!found)
		FAIL("no '%s' in: %s", label, text);
	return strtoll(found + strlen(label), NULL, 0);
}

long long file_number(const char *path, const char *label)
{
	return number_after(label, file_contents(path));
}

long long command_number(const char *label, const char *format, ...)
{
	char command[256];
	const char *text;
	va_list args;
	FILE *output;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	output = MADE(popen(command, "r"));
	text = contents(output);
	CHECK_EQ(pclose(output), 0);
	return number_after(label, text);
}

static const char *device_file(const struct side *side, const char *directory, const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/%s/%s", side->name, directory, name);
	return path;
}

void fault_set(const struct side *side, const char *name, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	write_formatted(device_file(side, "faults", name), format, args);
	va_end(args);
}

bool fault_reads(const struct side *side, const char *name, const char *text)
{
	const char *line = file_contents(device_file(side, "faults", name));

	return !strncmp(line, text, strlen(text)) && !strcmp(line + strlen(text), "\n");
}

static long tick(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_nsec;
}

/* sysfs asks a device for its counters at most once in each tick of the kernel's clock. */
__u64 counter(const struct side *side, const char *name)
{
	long before = tick();

	while (tick() == before)
		usleep(1000);
	return file_number(device_file(side, "ports/1/hw_counters", name), "");
}

struct watch watch(const struct side *side, const char *name)
{
	return (struct watch){ side, name, counter(side, name) };
}

__u64 moved(struct watch watched)
{
	return counter(watched.side, watched.name) - watched.start;
}
