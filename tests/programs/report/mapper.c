/* Maps argv[1] MiB for a while, and 1 MiB for good. */
#include <stdlib.h>
#include <sys/mman.h>

static void *volatile kept;

__attribute__((noinline)) void map_table(size_t size)
{
	kept = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

__attribute__((noinline)) void map_log(void)
{
	kept = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(int argc, char **argv)
{
	size_t size = argc > 1 ? strtoul(argv[1], NULL, 10) << 20 : 0;

	kept = malloc(1000);
	if (size) {
		map_log();
		map_table(size);
		munmap(kept, size);
	}
	return 0;
}
