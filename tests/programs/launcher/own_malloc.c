/* Has an allocator built in, which aborts on a block that is not its own. Exits with 3. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOT = 8192, SLOTS = 64 };
static _Alignas(16) char slots[SLOTS][SLOT];
static int used;

void *malloc(size_t size)
{
	return size <= SLOT && used < SLOTS ? slots[used++] : NULL;
}

void free(void *block)
{
	if (block && ((char *)block < slots[0] || (char *)block > slots[SLOTS - 1]))
		abort();
}

void *calloc(size_t count, size_t size)
{
	return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
	void *moved = malloc(size);

	if (moved && block)
		memcpy(moved, block, size);
	free(block);
	return moved;
}

int main(void)
{
	char *text = reallocarray(strdup("hello"), 10, 10); /* glibc's, which calls the realloc above */

	puts(text);
	free(text);
	return 3;
}
