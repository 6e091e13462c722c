/* SPDX-License-Identifier: GPL-2.0 */
/* What a harness needs. It is compiled as kernel code, but linked with the C library. */
#ifndef SOFTHCA_FUZZ_H
#define SOFTHCA_FUZZ_H

#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/types.h>

/* The C library's headers cannot be included beside the kernel's. */
void *calloc(size_t count, size_t size);
void free(void *pointer);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#define REQUIRE(condition)	((condition) ? (void)0 : __builtin_trap())

/* The part of the fuzzer's input that has not been used yet. */
struct input {
	const u8 *data;
	size_t size;
};

/* An exhausted input gives zeroes. */
static inline void take_bytes(struct input *input, void *to, size_t length)
{
	size_t present = min(length, input->size);

	memset(to, 0, length);
	memcpy(to, input->data, present);
	input->data += present;
	input->size -= present;
}

/* Return: a number of @bytes bytes. */
static inline u64 take(struct input *input, size_t bytes)
{
	u64 value = 0;

	take_bytes(input, &value, bytes);
	return value;
}

#endif
