/* Prints the descriptors that are open after much allocating. Then an exit handler puts a file of its own on
 * every descriptor that it finds, and heapline must write nothing there. */
#include "hazard.h"

#include <fcntl.h>

enum { LAST = 1023 };

static void take_over_all(void)
{
	int file = open("mine", O_WRONLY | O_CREAT, 0600);

	dprintf(1, "next %d\n", file);
	for (int fd = 2; fd <= LAST; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			dup2(file, fd);
}

int main(void)
{
	void *large = malloc(64 << 20);

	KEEP(large);
	churn(20000);
	free(large);
	for (int fd = 0; fd <= LAST; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			dprintf(1, "open %d\n", fd);
	CHECK(atexit(take_over_all) == 0);
	after_hazard();
	return ok();
}
