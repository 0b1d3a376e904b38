/* writer FILE MODE now|at-exit: writes a line to FILE. With at-exit, it stays in the stream's buffer. */
#include "cases/case.h"

static void *volatile block;

int main(int argc, char **argv)
{
	CHECK(argc == 4);
	FILE *file = fopen(argv[1], argv[2]);

	CHECK(file && fputs("the program's own\n", file) >= 0);
	if (strcmp(argv[3], "now") == 0)
		CHECK(fclose(file) == 0);
	block = malloc(20 << 20); /* large enough for a snapshot of the record */
	return 0;
}
