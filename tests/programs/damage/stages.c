/* stages STEP...: each step is a number of blocks to leak, "stacks" for blocks from 4096 stacks, "wait" for a
 * line of input, or "exec". */
#include "faults/stacks.h"

static FRAME void leak(int count)
{
	while (count--)
		LEAK(1000);
}

int main(int argc, char **argv)
{
	static void *blocks[1 << 12];
	char byte;

	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "wait") == 0)
			CHECK(write(1, "waiting\n", 8) == 8 && read(0, &byte, 1) == 1);
		else if (strcmp(argv[i], "stacks") == 0)
			branch(12, blocks);
		else if (strcmp(argv[i], "exec") == 0)
			CHECK(execv(argv[0], (argv[i] = argv[0], argv + i)) == 0);
		else
			leak(atoi(argv[i]));
	}
	return 0;
}
