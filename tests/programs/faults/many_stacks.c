/* Holds a block of 40 bytes from each of 65,536 stacks, so that its profile outgrows its heap, and is killed.
 */
#include "stacks.h"

enum { LEVELS = 16 };

int main(void)
{
	static void *blocks[1 << LEVELS];

	branch(LEVELS, blocks);
	raise(SIGKILL);
}
