/* SPDX-License-Identifier: GPL-2.0 */
/* The core, as a vendor module sees it, reduced to heap memory and the fuzzer's input. */
#ifndef SOFTHCA_FUZZ_SERVICES_H
#define SOFTHCA_FUZZ_SERVICES_H

#include <softhca/softhca.h>

#include "fuzz.h"

extern struct input input;
extern struct softhca_link_type *const *link_types;

/* Return: a command whose request is read from the input. */
struct ib_udata *next_command(void);
/* Play the process: write input to some memory that has been attached. */
void scribble(void);
/* Repeat @tile over all memory, or not the nth that was attached if @spared has bit n. */
#define TILE_SIZE	128
void tile_memory(const u8 *tile, u64 spared);
void release_memory(void);

#endif
