/* Ends the process in a way that runs no exit handler. */
#include <stdlib.h>
#include <unistd.h>

void *volatile kept;

void run(void)
{
	kept = malloc(3 << 20);
	_exit(7);
}
