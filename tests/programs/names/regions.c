/* With an argument, each of three threads leaks: in a region, in a tail call from one, and by omp_alloc. */
#include <omp.h>
#include <stdlib.h>

void *volatile kept;

int main(int argc, char **argv)
{
	(void)argv;
#pragma omp parallel for schedule(dynamic) num_threads(3)
	for (int i = 0; i < 9; i++) {
#pragma omp task
		free(malloc(1000));
	}
	if (argc == 1)
		return 0;
#pragma omp parallel num_threads(3)
	kept = malloc(10008); // region
#pragma omp parallel num_threads(3)
	(void)!malloc(5000);
#ifndef __clang__                                      /* LLVM's runtime frees these when it ends */
	kept = omp_alloc(2000, omp_default_mem_alloc); // omp_alloc
#endif
	return 0;
}
