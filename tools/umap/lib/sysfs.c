// SPDX-License-Identifier: GPL-2.0
/* What only sysfs tells: which node a device has, and its GIDs. */
#include <arpa/inet.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "library.h"

#define SOFTHCA_NODES	"/sys/devices/softhca/*/infiniband_verbs/uverbs*"
#define MELLANOX	"0x15b3"
#define LINE_SIZE	80

/* Reads the first line of the file that @format names. */
__attribute__((format(printf, 2, 3)))
static bool read_line(char line[LINE_SIZE], const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;
	FILE *file;
	bool done;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	file = fopen(path, "re");
	if (!file)
		return false;
	done = fgets(line, LINE_SIZE, file);
	fclose(file);
	if (done)
		line[strcspn(line, "\n")] = '\0';
	return done;
}

static bool node_matches(const char *directory, const char *name)
{
	char line[LINE_SIZE];

	if (!read_line(line, "%s/device/vendor", directory) || strcmp(line, MELLANOX))
		return false;
	return read_line(line, "%s/ibdev", directory) && (!name || !strcmp(line, name));
}

/* Other drivers would take our request for their own, so they are never asked. */
int find_device(const char *name, char **directory)
{
	char line[LINE_SIZE];
	int err = -ENODEV;
	glob_t nodes;

	if (glob(SOFTHCA_NODES, 0, NULL, &nodes) == GLOB_NOSPACE)
		err = -ENOMEM;
	for (size_t i = 0; i < nodes.gl_pathc && err == -ENODEV; i++) {
		if (node_matches(nodes.gl_pathv[i], name)) {
			*directory = strdup(nodes.gl_pathv[i]);
			err = *directory ? 0 : -ENOMEM;
		}
	}
	globfree(&nodes);

	if (err == -ENODEV && name && read_line(line, "/sys/class/infiniband/%s/node_type", name))
		return -EOPNOTSUPP;
	return err;
}

/* The name is read anew, since a device can be renamed while it is open. */
int read_gid(const struct umap_device *device, uint32_t index, uint8_t gid[16])
{
	char name[LINE_SIZE], line[LINE_SIZE];
	struct in6_addr address;

	if (!read_line(name, "%s/ibdev", device->sysfs))
		return -EIO;
	if (!read_line(line, "%s/device/infiniband/%s/ports/1/gids/%u", device->sysfs, name, index) ||
	    inet_pton(AF_INET6, line, &address) != 1 || IN6_IS_ADDR_UNSPECIFIED(&address))
		return -EADDRNOTAVAIL;
	memcpy(gid, &address, sizeof(address));
	return 0;
}
