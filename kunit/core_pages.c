// SPDX-License-Identifier: GPL-2.0
/* Page lists, the views through which formats reach them, and their mmap keys. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/mman.h>

#include "fake.h"
#include "mem/view.h"
#include "verbs/verbs.h"

#define LENGTH	(3 * PAGE_SIZE)

struct scene {
	struct softhca_context *ctx;
	struct softhca_object *owner;
	struct softhca_mem mem;
	struct softhca_mem other;
	u8 __user *user;
	struct file *file;
	u8 pattern[LENGTH];
	u8 bytes[LENGTH];
};

static int map_context(struct file *file, struct vm_area_struct *vma)
{
	struct ib_ucontext *ibucontext = file->private_data;

	return ibucontext->device->ops.mmap(ibucontext, vma);
}

KUNIT_DEFINE_ACTION_WRAPPER(close_file, fput, struct file *);

static int set_scene(struct kunit *test)
{
	static const struct file_operations ops = { .owner = THIS_MODULE, .mmap = map_context };
	struct scene *s = kunit_kzalloc(test, sizeof(*s), GFP_KERNEL);
	struct ib_ucontext *ibucontext;

	KUNIT_ASSERT_NOT_NULL(test, s);
	for (size_t i = 0; i < LENGTH; i++)
		s->pattern[i] = 1 + i % 251;
	s->user = (u8 __user *)fake_user_memory(test, LENGTH);
	ibucontext = fake_open(&fake_net_new(test)->devices[0]);
	s->ctx = to_context(ibucontext);
	s->owner = &s->ctx->object;
	s->file = anon_inode_getfile("softhca", &ops, ibucontext, O_RDWR);
	fake_defer(test, close_file, s->file);
	test->priv = s;
	return 0;
}

static unsigned long map(struct scene *s, u64 offset, size_t length, int flags)
{
	return vm_mmap(s->file, 0, length, PROT_READ | PROT_WRITE, flags, offset);
}

static void allocated_views(struct kunit *test)
{
	struct scene *s = test->priv;

	KUNIT_EXPECT_EQ(test, softhca_mem_alloc(s->owner, &s->mem, 0), -EINVAL);
	KUNIT_EXPECT_LT(test, softhca_mem_alloc(s->owner, &s->mem, SIZE_MAX), 0);
	KUNIT_EXPECT_FALSE(test, softhca_mem_read(&s->mem, 0, s->bytes, 1));

	KUNIT_ASSERT_EQ(test, softhca_mem_alloc(s->owner, &s->mem, LENGTH - 1), 0);
	KUNIT_EXPECT_TRUE(test, softhca_mem_read(&s->mem, 0, s->bytes, LENGTH - 1));
	KUNIT_EXPECT_NULL(test, memchr_inv(s->bytes, 0, LENGTH));
	KUNIT_EXPECT_TRUE(test, softhca_mem_write(&s->mem, 5, s->pattern, LENGTH - 6));
	KUNIT_EXPECT_FALSE(test, softhca_mem_write(&s->mem, 6, s->bytes, LENGTH - 6));
	KUNIT_EXPECT_FALSE(test, softhca_mem_fill(&s->mem, 6, 0, SIZE_MAX - 4));
	KUNIT_EXPECT_TRUE(test, softhca_mem_read(&s->mem, 5, s->bytes, LENGTH - 6));
	KUNIT_EXPECT_MEMEQ(test, s->bytes, s->pattern, LENGTH - 6);

	KUNIT_EXPECT_FALSE(test, softhca_mem_read(&s->mem, SIZE_MAX, s->bytes, LENGTH));
	KUNIT_EXPECT_NULL(test, memchr_inv(s->bytes, 0, LENGTH));
}

static void words(struct kunit *test)
{
	struct scene *s = test->priv;

	KUNIT_ASSERT_EQ(test, softhca_mem_alloc(s->owner, &s->mem, 20), 0);
	softhca_mem_store_be64(&s->mem, 8, 0x0102030405060708);
	KUNIT_EXPECT_EQ(test, softhca_mem_load_le32(&s->mem, 12), 0x08070605);
	KUNIT_EXPECT_EQ(test, softhca_mem_clear_le64(&s->mem, 8, 0xff01), 0x0807060504030201);
	KUNIT_EXPECT_EQ(test, softhca_mem_load_be32(&s->mem, 8), 0x0304);
	KUNIT_EXPECT_EQ(test, softhca_mem_load_be32(&s->mem, 10), 0);

	softhca_mem_store_le64(&s->mem, 16, U64_MAX);
	KUNIT_EXPECT_EQ(test, softhca_mem_load_le32(&s->mem, 16), 0);
}

static void slices_keep_their_pages(struct kunit *test)
{
	struct scene *s = test->priv;

	KUNIT_ASSERT_EQ(test, softhca_mem_alloc(s->owner, &s->mem, LENGTH), 0);
	softhca_mem_write(&s->mem, 0, s->pattern, LENGTH);
	KUNIT_EXPECT_EQ(test, softhca_mem_slice(s->owner, &s->other, &s->mem, 1, LENGTH), -EINVAL);
	KUNIT_ASSERT_EQ(test, softhca_mem_slice(s->owner, &s->other, &s->mem, 100, PAGE_SIZE), 0);
	softhca_mem_detach(s->owner, &s->mem);

	KUNIT_EXPECT_EQ(test, atomic64_read(&current->mm->pinned_vm), 3);
	KUNIT_EXPECT_TRUE(test, softhca_mem_read(&s->other, 0, s->bytes, PAGE_SIZE));
	KUNIT_EXPECT_MEMEQ(test, s->bytes, s->pattern + 100, PAGE_SIZE);
	KUNIT_EXPECT_FALSE(test, softhca_mem_read(&s->other, 1, s->bytes, PAGE_SIZE));
	softhca_mem_detach_all(s->owner);
	KUNIT_EXPECT_EQ(test, atomic64_read(&current->mm->pinned_vm), 0);
}

static void pinned_views(struct kunit *test)
{
	struct scene *s = test->priv;
	u64 start = (uintptr_t)s->user + 100;

	KUNIT_ASSERT_EQ(test, softhca_mem_pin(s->owner, &s->mem, start, LENGTH - 200, true), 0);
	KUNIT_EXPECT_TRUE(test, softhca_mem_write(&s->mem, 0, s->pattern, LENGTH - 200));
	KUNIT_ASSERT_EQ(test, copy_from_user(s->bytes, s->user + 100, LENGTH - 200), 0);
	KUNIT_EXPECT_MEMEQ(test, s->bytes, s->pattern, LENGTH - 200);

	KUNIT_ASSERT_EQ(test, softhca_mem_pin(s->owner, &s->other, start + 4, 8, false), 0);
	KUNIT_EXPECT_FALSE(test, softhca_mem_write(&s->other, 0, s->pattern, 8));
	KUNIT_EXPECT_FALSE(test, softhca_mem_fill(&s->other, 0, 0, 8));
	softhca_mem_store_le32(&s->other, 0, 0);
	softhca_mem_clear_le64(&s->other, 0, U64_MAX);
	KUNIT_EXPECT_EQ(test, softhca_mem_load_be64(&s->other, 0), 0x05060708090a0b0c);

	softhca_mem_detach_all(s->owner);
	KUNIT_ASSERT_EQ(test, vm_munmap((uintptr_t)s->user + PAGE_SIZE, PAGE_SIZE), 0);
	KUNIT_EXPECT_EQ(test, softhca_mem_pin(s->owner, &s->mem, start, PAGE_SIZE, true), -EFAULT);
	KUNIT_EXPECT_LT(test, softhca_mem_pin(s->owner, &s->mem, U64_MAX - 3, 8, true), 0);
	KUNIT_EXPECT_EQ(test, atomic64_read(&current->mm->pinned_vm), 0);
}

static void a_mapping_outlives_its_key(struct kunit *test)
{
	struct scene *s = test->priv;
	unsigned long address;
	u64 offset, next;

	KUNIT_ASSERT_EQ(test, softhca_mem_alloc(s->owner, &s->mem, LENGTH), 0);
	KUNIT_ASSERT_EQ(test, softhca_mmap_insert(s->owner, &s->mem, &offset), 0);
	KUNIT_EXPECT_GE(test, offset, SOFTHCA_MMAP_FIRST_CHOSEN);
	KUNIT_EXPECT_EQ(test, map(s, offset, LENGTH, MAP_PRIVATE), -EINVAL);
	KUNIT_EXPECT_EQ(test, map(s, offset, LENGTH + PAGE_SIZE, MAP_SHARED), -EINVAL);
	KUNIT_EXPECT_EQ(test, map(s, offset + PAGE_SIZE, PAGE_SIZE, MAP_SHARED), -EINVAL);
	address = map(s, offset, LENGTH, MAP_SHARED);
	KUNIT_ASSERT_FALSE(test, IS_ERR_VALUE(address));

	softhca_mem_write(&s->mem, 0, s->pattern, LENGTH);
	softhca_mem_detach(s->owner, &s->mem);
	KUNIT_EXPECT_EQ(test, map(s, offset, LENGTH, MAP_SHARED), -EINVAL);
	KUNIT_ASSERT_EQ(test, copy_from_user(s->bytes, (void __user *)address, LENGTH), 0);
	KUNIT_EXPECT_MEMEQ(test, s->bytes, s->pattern, LENGTH);
	vm_munmap(address, LENGTH);
	KUNIT_EXPECT_EQ(test, atomic64_read(&current->mm->pinned_vm), 0);

	KUNIT_ASSERT_EQ(test, softhca_mem_alloc(s->owner, &s->mem, LENGTH), 0);
	KUNIT_ASSERT_EQ(test, softhca_mmap_insert(s->owner, &s->mem, &next), 0);
	KUNIT_EXPECT_NE(test, next, offset);
}

static void fixed_keys_are_names(struct kunit *test)
{
	struct scene *s = test->priv;
	unsigned long address;

	KUNIT_ASSERT_EQ(test, softhca_mem_alloc(s->owner, &s->mem, LENGTH), 0);
	KUNIT_ASSERT_EQ(test, softhca_mem_alloc(s->owner, &s->other, LENGTH), 0);
	KUNIT_ASSERT_EQ(test, softhca_mmap_insert_at(s->owner, &s->mem, 0, 0), 0);
	KUNIT_EXPECT_LT(test, softhca_mmap_insert_at(s->owner, &s->other, 0, 0), 0);
	KUNIT_EXPECT_EQ(test, softhca_mmap_insert_at(s->owner, &s->other, 8, 0), -EINVAL);
	KUNIT_ASSERT_EQ(
		test, softhca_mmap_insert_at(s->owner, &s->other, PAGE_SIZE, SOFTHCA_MMAP_ONCE), 0);

	address = map(s, PAGE_SIZE, LENGTH, MAP_SHARED);
	KUNIT_ASSERT_FALSE(test, IS_ERR_VALUE(address));
	KUNIT_ASSERT_EQ(test, copy_to_user((void __user *)address, s->pattern, LENGTH), 0);
	KUNIT_EXPECT_EQ(test, softhca_mem_load_u8(&s->other, 0), 1);
	KUNIT_EXPECT_EQ(test, softhca_mem_load_u8(&s->mem, PAGE_SIZE), 0);

	vm_munmap(address + PAGE_SIZE, PAGE_SIZE);
	vm_munmap(address, PAGE_SIZE);
	KUNIT_EXPECT_EQ(test, map(s, PAGE_SIZE, LENGTH, MAP_SHARED), -EINVAL);
	vm_munmap(address, LENGTH);
	KUNIT_EXPECT_FALSE(test, IS_ERR_VALUE(map(s, PAGE_SIZE, LENGTH, MAP_SHARED)));
}

static void only_whole_allocations_are_offered(struct kunit *test)
{
	struct scene *s = test->priv;
	u64 offset;

	KUNIT_EXPECT_EQ(test, softhca_mmap_insert(s->owner, &s->mem, &offset), -EINVAL);
	KUNIT_ASSERT_EQ(test, softhca_mem_pin(s->owner, &s->mem, (uintptr_t)s->user, 8, false), 0);
	KUNIT_EXPECT_EQ(test, softhca_mmap_insert(s->owner, &s->mem, &offset), -EINVAL);

	KUNIT_ASSERT_EQ(test, softhca_mem_alloc(s->owner, &s->mem, LENGTH), 0);
	KUNIT_ASSERT_EQ(test, softhca_mem_slice(s->owner, &s->other, &s->mem, 8, 8), 0);
	KUNIT_EXPECT_EQ(test, softhca_mmap_insert(s->owner, &s->other, &offset), -EINVAL);
}

/* Nothing else does, once the device has gone. */
static void mappings_pin_the_core(struct kunit *test)
{
	struct scene *s = test->priv;
	struct module *core = s->owner->dev->ibdev.ops.owner;
	int before = module_refcount(core);
	u64 offsets[2] = {};

	KUNIT_ASSERT_EQ(test, softhca_doorbells_create(s->ctx, offsets[0]), 0);
	KUNIT_ASSERT_EQ(test, softhca_mem_alloc(s->owner, &s->mem, PAGE_SIZE), 0);
	KUNIT_ASSERT_EQ(test, softhca_mmap_insert(s->owner, &s->mem, &offsets[1]), 0);
	for (int i = 0; i < ARRAY_SIZE(offsets); i++) {
		unsigned long address = map(s, offsets[i], PAGE_SIZE, MAP_SHARED);

		KUNIT_ASSERT_FALSE(test, IS_ERR_VALUE(address));
		KUNIT_EXPECT_EQ(test, module_refcount(core), before + 1);
		vm_munmap(address, PAGE_SIZE);
		KUNIT_EXPECT_EQ(test, module_refcount(core), before);
	}
}

static struct kunit_case pages_cases[] = {
	KUNIT_CASE(allocated_views),
	KUNIT_CASE(words),
	KUNIT_CASE(slices_keep_their_pages),
	KUNIT_CASE(pinned_views),
	KUNIT_CASE(a_mapping_outlives_its_key),
	KUNIT_CASE(fixed_keys_are_names),
	KUNIT_CASE(only_whole_allocations_are_offered),
	KUNIT_CASE(mappings_pin_the_core),
	{}
};

static struct kunit_suite pages_suite = {
	.name = "softhca_pages",
	.init = set_scene,
	.test_cases = pages_cases,
};

kunit_test_suite(pages_suite);
