// SPDX-License-Identifier: GPL-2.0
/*
 * MPI traffic in which every byte is checked. MPI's default handler ends the job on
 * any error, so return values are not looked at.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#define LARGEST		(4 << 20)
#define BURST		32
#define BURST_BYTES	20000
#define ELEMENTS	50000

static int rank, ranks, next, previous;
static uint8_t outgoing[LARGEST], incoming[LARGEST];

static void expect(int condition, const char *what, int position)
{
	if (condition)
		return;
	fprintf(stderr, "rank %d: %s is wrong at %d\n", rank, what, position);
	MPI_Abort(MPI_COMM_WORLD, 1);
}

static uint8_t pattern(int sender, int message, uint32_t position)
{
	return (position + 7919 * sender + 104729U * message) * 2654435761U >> 24;
}

static void fill(uint8_t *bytes, int length, int message)
{
	for (int i = 0; i < length; i++)
		bytes[i] = pattern(rank, message, i);
}

static void verify(const char *what, const uint8_t *bytes, int length, int message)
{
	for (int i = 0; i < length; i++)
		expect(bytes[i] == pattern(previous, message, i), what, i);
}

/* The sizes span the inline, eager and rendezvous protocols. */
static void pass_around(void)
{
	for (int length = 1; length <= LARGEST; length *= 4) {
		fill(outgoing, length, length);
		MPI_Sendrecv(outgoing, length, MPI_BYTE, next, 0, incoming, length, MPI_BYTE,
			     previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
		verify("a message", incoming, length, length);
	}
}

static void match_tags_in_reverse(void)
{
	MPI_Request sends[BURST];

	for (int tag = 0; tag < BURST; tag++) {
		uint8_t *bytes = outgoing + tag * BURST_BYTES;

		fill(bytes, BURST_BYTES, tag);
		MPI_Isend(bytes, BURST_BYTES, MPI_BYTE, next, tag, MPI_COMM_WORLD, &sends[tag]);
	}
	for (int tag = BURST - 1; tag >= 0; tag--) {
		MPI_Recv(incoming, BURST_BYTES, MPI_BYTE, previous, tag, MPI_COMM_WORLD,
			 MPI_STATUS_IGNORE);
		verify("a tagged message", incoming, BURST_BYTES, tag);
	}
	for (int tag = 0; tag < BURST; tag++)
		MPI_Wait(&sends[tag], MPI_STATUS_IGNORE);
}

static void reduce(void)
{
	static int terms[ELEMENTS], sums[ELEMENTS];

	for (int i = 0; i < ELEMENTS; i++)
		terms[i] = i * (rank + 1);
	MPI_Allreduce(terms, sums, ELEMENTS, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
	for (int i = 0; i < ELEMENTS; i++)
		expect(sums[i] == i * ranks * (ranks + 1) / 2, "a sum", i);
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	next = (rank + 1) % ranks;
	previous = (rank + ranks - 1) % ranks;

	pass_around();
	match_tags_in_reverse();
	reduce();

	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0)
		printf("%d ranks agree\n", ranks);
	MPI_Finalize();
	return 0;
}
