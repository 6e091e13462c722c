// SPDX-License-Identifier: GPL-2.0
/*
 * Each rank sends a message to the next, and checks the one from the rank before.
 * MPI's default handler ends the job on any error, so return values are not looked at.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#define WORDS (1 << 20)

static uint32_t outgoing[WORDS], incoming[WORDS];

static uint32_t pattern(int sender, uint32_t position)
{
	return position * 2654435761U + sender;
}

int main(int argc, char **argv)
{
	char host[MPI_MAX_PROCESSOR_NAME];
	int rank, ranks, previous, length;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	MPI_Get_processor_name(host, &length);
	previous = (rank + ranks - 1) % ranks;

	for (int i = 0; i < WORDS; i++)
		outgoing[i] = pattern(rank, i);
	MPI_Sendrecv(outgoing, WORDS, MPI_UINT32_T, (rank + 1) % ranks, 0,
		     incoming, WORDS, MPI_UINT32_T, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	for (int i = 0; i < WORDS; i++) {
		if (incoming[i] != pattern(previous, i)) {
			fprintf(stderr, "rank %d: word %d is wrong\n", rank, i);
			MPI_Abort(MPI_COMM_WORLD, 1);
		}
	}
	printf("rank %d on %s: every byte from rank %d matched\n", rank, host, previous);

	MPI_Finalize();
	return 0;
}
