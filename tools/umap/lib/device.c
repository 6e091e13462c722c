// SPDX-License-Identifier: GPL-2.0
/* An open device, the objects that it owns, and its events. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "library.h"

static const struct family *const families[] = { &tavor_family, &arbel_family, &hermon_family };

static int open_node(struct umap_device *device)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/dev/infiniband%s", strrchr(device->sysfs, '/'));
	device->fd = open(path, O_RDWR | O_CLOEXEC);
	return device->fd < 0 ? -errno : 0;
}

static int get_context(struct umap_device *device)
{
	struct {
		uint64_t reply;
		struct mlnx_umap_context_in umap;
	} request = { .umap = { MLNX_UMAP_MAGIC, MLNX_UMAP_IF_VERSION } };
	struct {
		struct ib_uverbs_get_context_resp verbs;
		struct mlnx_umap_context_out umap;
	} reply;
	int err = COMMAND(device, GET_CONTEXT, &request, &reply);

	if (err)
		return err;
	device->event_fd = reply.verbs.async_fd;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (families[i]->id == reply.umap.family)
			device->family = families[i];
	if (!device->family || reply.umap.rev != MLNX_UMAP_IF_VERSION)
		return -EOPNOTSUPP;
	return make_nonblocking(device->event_fd);
}

static int map_doorbells(struct umap_device *device)
{
	long page_size = sysconf(_SC_PAGESIZE);

	/* Without this page, every post rings the doorbell. */
	if (device->family->id == MLNX_UMAP_FAMILY_HERMON)
		map(device, &device->blueflame,
		    MLNX_UMAP_OFFSET(getpid(), MLNX_UMAP_BLUEFLAMEPG_RSRC, page_size), page_size);
	return map(device, &device->doorbells,
		   MLNX_UMAP_OFFSET(getpid(), MLNX_UMAP_UARPG_RSRC, page_size), page_size);
}

static int alloc_pd(struct umap_device *device)
{
	struct ib_uverbs_alloc_pd request = {};
	struct {
		struct ib_uverbs_alloc_pd_resp verbs;
		struct mlnx_umap_pd_data_out_s umap;
	} reply;
	int err = COMMAND(device, ALLOC_PD, &request, &reply);

	device->pd_handle = reply.verbs.pd_handle;
	device->pd = reply.umap;
	return err;
}

struct umap_device *umap_open(const char *name)
{
	struct umap_device *device = calloc(1, sizeof(*device));
	int err;

	if (!device)
		return NULL;
	device->fd = -1;
	device->event_fd = -1;
	pthread_mutex_init(&device->lock, NULL);
	pthread_mutex_init(&device->blueflame_lock, NULL);

	err = find_device(name, &device->sysfs) ?: open_node(device) ?: get_context(device) ?:
	      map_doorbells(device) ?: alloc_pd(device);
	if (!err)
		return device;
	umap_close(device);
	return no_object(err);
}

/* The kernel frees its side once the descriptor and the last mapping have gone. */
void umap_close(struct umap_device *device)
{
	if (!device)
		return;
	/* The newest come first, so a QP goes before its CQs and its SRQ. */
	while (!LIST_EMPTY(&device->objects))
		free_object(LIST_FIRST(&device->objects));
	unmap(&device->blueflame);
	unmap(&device->doorbells);
	if (device->event_fd >= 0)
		close(device->event_fd);
	if (device->fd >= 0)
		close(device->fd);
	free(device->sysfs);
	free(device);
}

void *new_object(struct umap_device *device, size_t size, void (*release)(struct object *object))
{
	struct object *object = calloc(1, size);

	if (!object)
		return NULL;
	object->device = device;
	object->release = release;
	pthread_mutex_lock(&device->lock);
	LIST_INSERT_HEAD(&device->objects, object, siblings);
	pthread_mutex_unlock(&device->lock);
	return object;
}

void free_object(struct object *object)
{
	struct umap_device *device = object->device;

	pthread_mutex_lock(&device->lock);
	LIST_REMOVE(object, siblings);
	pthread_mutex_unlock(&device->lock);
	if (object->release)
		object->release(object);
	free(object);
}

/* For the result of a command that destroys. EIO says that it went with its device. */
bool is_destroyed(int err)
{
	return !err || err == -EIO;
}

static void describe_event(struct umap_event *event, const struct ib_uverbs_async_event_desc *from)
{
	void *element = (void *)(uintptr_t)from->element;

	*event = (struct umap_event) { .type = from->event_type };
	switch (event->type) {
	case UMAP_EVENT_CQ_OVERFLOW:
		event->cq = element;
		break;
	case UMAP_EVENT_QP_FATAL:
	case UMAP_EVENT_QP_INVALID_REQUEST:
	case UMAP_EVENT_QP_ACCESS_ERROR:
	case UMAP_EVENT_QP_LAST_RECV:
		event->qp = element;
		break;
	case UMAP_EVENT_SRQ_LOW:
		event->srq = element;
		break;
	default:
		break;
	}
}

int umap_wait_event(struct umap_device *device, struct umap_event *event, int timeout_ms)
{
	struct ib_uverbs_async_event_desc description;
	int taken = read_event(device->event_fd, &description, sizeof(description), timeout_ms);

	if (taken > 0)
		describe_event(event, &description);
	return taken;
}

int umap_event_fd(const struct umap_device *device)
{
	return device->event_fd;
}

int umap_command_fd(const struct umap_device *device)
{
	return device->fd;
}

enum mlnx_umap_family umap_family(const struct umap_device *device)
{
	return device->family->id;
}

const struct mlnx_umap_pd_data_out_s *umap_pd_data(const struct umap_device *device)
{
	return &device->pd;
}
