// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/softhca_capture. Opening it starts a capture, and reading gives a pcapng file.
 * Writing a number limits the file to that many bytes, so 0 ends it. Its reader then
 * gets what is left, and the end of the file. The counts are in /proc/PID/fdinfo.
 */
#include <linux/kfifo.h>
#include <linux/miscdevice.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include "link/capture.h"

/* What may wait for a slow reader. No sender waits, so more than that is lost. */
#define BUFFER_BYTES	SZ_32M
/* The key of the interface that all switches share. Those of devices are their indexes. */
#define SWITCH_KEY	ULONG_MAX

/* One open file. */
struct capture {
	struct list_head node;		/* in softhca_captures, until the capture ends */
	struct xarray interfaces;	/* the number that the file has given to each sender */
	u32 num_interfaces;
	u64 bytes;			/* the file's length so far */
	u64 limit;
	bool full;			/* a packet has met the limit */
	u64 packets;
	u64 lost;
	u64 lost_reported;		/* the part of lost that the file tells of */

	struct kfifo fifo;
	void *buffer;
	wait_queue_head_t wait;
	struct mutex read_lock;		/* the fifo's output, and unread */
	u32 unread;			/* of a block that did not fit into a read */
};

LIST_HEAD(softhca_captures);
static DEFINE_SPINLOCK(captures_lock);	/* the list, the block, and all but a capture's output */
static struct softhca_pcapng_block block;

static void end_capture(struct capture *capture)
{
	list_del_init_careful(&capture->node);
	wake_up_interruptible(&capture->wait);
}

static bool has_ended(const struct capture *capture)
{
	return list_empty_careful(&capture->node);
}

/* Return: whether there was room. */
static bool append_block(struct capture *capture)
{
	u32 length = block.header.length;

	lockdep_assert_held(&captures_lock);

	if (capture->bytes + length > capture->limit) {
		capture->full = true;
		end_capture(capture);
		return false;
	}
	if (kfifo_avail(&capture->fifo) < length)
		return false;
	kfifo_in(&capture->fifo, &block, length);
	capture->bytes += length;
	wake_up_interruptible(&capture->wait);
	return true;
}

/* Set the packet's interface, which is described before its first packet. */
static bool find_interface(struct capture *capture, const struct softhca_device *dev,
			   struct softhca_pcapng_packet *packet)
{
	unsigned long key = dev ? dev->ibdev.index : SWITCH_KEY;
	void *entry = xa_load(&capture->interfaces, key);

	if (!entry) {
		entry = xa_mk_value(capture->num_interfaces);
		if (xa_insert(&capture->interfaces, key, entry, GFP_ATOMIC | __GFP_NOWARN))
			return false;
		softhca_pcapng_interface(&block, packet->link, dev ? dev->ibdev.name : "switch");
		if (!append_block(capture)) {
			xa_erase(&capture->interfaces, key);
			return false;
		}
		capture->num_interfaces++;
	}
	packet->interface = xa_to_value(entry);
	return true;
}

static bool append_packet(struct capture *capture, const struct sk_buff *skb,
			  struct softhca_pcapng_packet *packet)
{
	packet->lost = capture->lost - capture->lost_reported;
	if (skb_copy_bits(skb, 0, softhca_pcapng_packet(&block, packet), packet->captured) ||
	    !append_block(capture))
		return false;
	capture->lost_reported = capture->lost;
	return true;
}

/* Called with softirqs off. @dev is NULL for a switch. */
void softhca_capture_packet(const struct softhca_device *dev, const struct sk_buff *skb,
			    enum softhca_pcapng_link link, enum softhca_pcapng_direction direction)
{
	struct softhca_pcapng_packet packet = {
		.link = link,
		.direction = direction,
		.length = skb->len,
		.captured = min_t(u32, skb->len, SOFTHCA_PCAPNG_MAX_PACKET),
	};
	struct capture *capture, *next;

	spin_lock(&captures_lock);
	packet.time = ktime_get_real_ns();
	list_for_each_entry_safe(capture, next, &softhca_captures, node) {
		if (find_interface(capture, dev, &packet) && append_packet(capture, skb, &packet))
			capture->packets++;
		else if (!capture->full)
			capture->lost++;
	}
	spin_unlock(&captures_lock);
}

/* Only whole blocks, if one fits, so that a reader that is killed leaves a valid file. */
static ssize_t read_blocks(struct capture *capture, char __user *buf, size_t count)
{
	struct softhca_pcapng_header header;
	unsigned int copied;
	size_t done = 0;
	int err = 0;

	spin_lock_bh(&captures_lock);
	count = min_t(size_t, count, kfifo_len(&capture->fifo));
	spin_unlock_bh(&captures_lock);

	while (done < count && !err) {
		if (!capture->unread) {
			if (!kfifo_out_peek(&capture->fifo, &header, sizeof(header)) ||
			    (done && header.length > count - done))
				break;
			capture->unread = header.length;
		}
		err = kfifo_to_user(&capture->fifo, buf + done,
				    min_t(size_t, capture->unread, count - done), &copied);
		capture->unread -= copied;
		done += copied;
	}
	return done ?: err;
}

static ssize_t softhca_capture_read(struct file *file, char __user *buf, size_t count, loff_t *pos)
{
	struct capture *capture = file->private_data;
	ssize_t result;

	if (mutex_lock_interruptible(&capture->read_lock))
		return -ERESTARTSYS;
	result = wait_event_interruptible(capture->wait,
					  !kfifo_is_empty(&capture->fifo) || has_ended(capture));
	if (!result)
		result = read_blocks(capture, buf, count);
	mutex_unlock(&capture->read_lock);
	return result;
}

static ssize_t softhca_capture_write(struct file *file, const char __user *buf, size_t count,
				     loff_t *pos)
{
	struct capture *capture = file->private_data;
	u64 limit;
	int err;

	err = kstrtou64_from_user(buf, count, 10, &limit);
	if (err)
		return err;
	spin_lock_bh(&captures_lock);
	capture->limit = limit;
	if (capture->bytes >= limit)
		end_capture(capture);
	spin_unlock_bh(&captures_lock);
	return count;
}

static void softhca_capture_show_fdinfo(struct seq_file *seq, struct file *file)
{
	struct capture *capture = file->private_data;

	spin_lock_bh(&captures_lock);
	seq_printf(seq, "packets:\t%llu\nlost:\t%llu\nfull:\t%d\n", capture->packets, capture->lost,
		   capture->full);
	spin_unlock_bh(&captures_lock);
}

static int softhca_capture_open(struct inode *inode, struct file *file)
{
	struct capture *capture;

	/* It shows the data of every user and namespace. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	capture = kzalloc(sizeof(*capture), GFP_KERNEL_ACCOUNT);
	if (!capture)
		return -ENOMEM;
	capture->buffer = __vmalloc(BUFFER_BYTES, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!capture->buffer || kfifo_init(&capture->fifo, capture->buffer, BUFFER_BYTES)) {
		vfree(capture->buffer);
		kfree(capture);
		return -ENOMEM;
	}
	capture->limit = U64_MAX;
	xa_init(&capture->interfaces);
	init_waitqueue_head(&capture->wait);
	mutex_init(&capture->read_lock);
	file->private_data = capture;

	spin_lock_bh(&captures_lock);
	list_add_tail(&capture->node, &softhca_captures);
	softhca_pcapng_section(&block);
	append_block(capture);
	spin_unlock_bh(&captures_lock);
	return stream_open(inode, file);
}

static int softhca_capture_release(struct inode *inode, struct file *file)
{
	struct capture *capture = file->private_data;

	spin_lock_bh(&captures_lock);
	end_capture(capture);
	spin_unlock_bh(&captures_lock);
	xa_destroy(&capture->interfaces);
	vfree(capture->buffer);
	kfree(capture);
	return 0;
}

static const struct file_operations capture_fops = {
	.owner = THIS_MODULE,
	.open = softhca_capture_open,
	.read = softhca_capture_read,
	.write = softhca_capture_write,
	.show_fdinfo = softhca_capture_show_fdinfo,
	.release = softhca_capture_release,
};

static struct miscdevice capture_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "softhca_capture",
	.fops = &capture_fops,
	.mode = 0600,
};

int softhca_capture_init(void)
{
	return misc_register(&capture_device);
}

void softhca_capture_exit(void)
{
	misc_deregister(&capture_device);
}
