/* The program behind the files in tests/data. */
#include <stdlib.h>

static void *volatile block;

int main(void)
{
	for (int i = 0; i < 1000; i++) {
		block = malloc(24);
		free(block);
	}
	for (int i = 0; i < 3; i++)
		block = malloc(1000);
	block = malloc(1000000);
	free(block);
	return 0;
}
