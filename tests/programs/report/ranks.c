/* Every rank holds 8 MiB. Rank 2 holds 64 MiB more. With an argument, rank 1 is killed. */
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>

static void *volatile mesh, *volatile halo;

__attribute__((noinline)) static void build_mesh(void)
{
	mesh = malloc(8 << 20);
}

__attribute__((noinline)) static void gather_halo(void)
{
	halo = malloc(64 << 20);
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	build_mesh();
	if (rank == 2)
		gather_halo();
	MPI_Barrier(MPI_COMM_WORLD);
	if (argc > 1 && rank == 1)
		raise(SIGKILL);
	MPI_Barrier(MPI_COMM_WORLD);
	free(halo);
	free(mesh);
	MPI_Finalize();
	return 0;
}
