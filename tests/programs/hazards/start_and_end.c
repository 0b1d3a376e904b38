/* Finds the auxiliary vector behind the environment, and leaves two buffered streams for exit to flush. */
#include "hazard.h"

#include <sys/auxv.h>

int main(int argc, char **argv, char **environment)
{
	static char buffer[100];
	unsigned long *entry, page_size = 0;

	(void)argc;
	(void)argv;
	while (*environment)
		environment++;
	for (entry = (unsigned long *)(environment + 1); entry[0] != AT_NULL; entry += 2)
		page_size = entry[0] == AT_PAGESZ ? entry[1] : page_size;
	CHECK(page_size == getauxval(AT_PAGESZ) && setvbuf(stderr, buffer, _IOFBF, sizeof buffer) == 0);
	fputs("first\n", stderr);
	fputs("second\n", stdout);
	after_hazard();
	return 0;
}
