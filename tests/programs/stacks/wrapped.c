/* Allocates and maps through a wrapper, in main's callee. With an argument, it first closes all descriptors.
 */
#include "exact/print.h"

#include <dlfcn.h>
#include <fcntl.h>

FRAME void wrapper(void)
{
	LEAK(1001);
	CHECK(mmap(NULL, 8192, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

FRAME void user(void)
{
	wrapper();
	NO_TAIL();
}

int main(int count, char **arguments)
{
	for (int fd = 3; count > 1 && fd < 100; fd++)
		close(fd);
	for (int fd = 3; count > 1 && fd < 100; fd++)
		CHECK(open(arguments[1], O_RDWR | O_CREAT, 0600) == fd);
	user();
	PRINT("next descriptor %d, error %d\n", dup(1), dlerror() != NULL);
	return 0;
}
