/* A plugin for host.c that takes one block from mimalloc in each round. */
#include <mimalloc.h>

void run_entries(int rounds);

void run_entries(int rounds)
{
	for (int i = 0; i < rounds; i++)
		mi_free(mi_malloc(100));
	__asm__ volatile(""); /* or the last call is a jump, and leaves no frame */
}
