/* A library whose constructor, which runs before heapline's, takes a dump and prints its number. */
#include "heapline.h"

#include <stdio.h>
#include <unistd.h>

__attribute__((constructor)) static void dump_early(void)
{
	dprintf(STDOUT_FILENO, "%d\n", heapline_dump("early"));
}
