/* hold BYTES [MILLISECONDS [PROGRAM ARG...]]: touches that much heap and frees it, allocates for that long,
 * and then becomes PROGRAM. */
#include "cases/case.h"

int main(int argc, char **argv)
{
	CHECK(argc > 1);
	size_t size = strtoul(argv[1], NULL, 10);
	char *block = malloc(size);
	memset(block, 1, size);
	KEEP(block);
	free(block);

	for (long left = argc > 2 ? atol(argv[2]) : 0; left > 0; left--) {
		churn(5000);
		usleep(1000);
	}
	if (argc > 3)
		CHECK(execv(argv[3], argv + 3) == 0);
	return 0;
}
