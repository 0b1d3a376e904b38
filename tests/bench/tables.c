/* Heaps that are hard on a profiler's table of blocks. It prints its RSS and address space in KiB and its
 * number of mappings, as they are at the end.
 *
 *   tables hold COUNT SIZE      keeps COUNT blocks, and writes up to 100 bytes of each
 *   tables mixed COUNT SIZE     the same, with a block of 40 bytes before each
 *   tables return COUNT SIZE    as hold, but then frees them in a scattered order, and trims the heap
 *   tables wander COUNT SIZE    keeps the last 1,000 of COUNT blocks, and never gets an address twice
 *
 * wander needs tests/bench/wandering.c as its allocator.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TOUCHED = 100, NODE = 40, WINDOW = 1000, PRIME = 1000003 };

static void *volatile kept;

static void *new_block(size_t size)
{
	void *block = malloc(size);

	if (!block)
		abort();
	return kept = memset(block, 1, size < TOUCHED ? size : TOUCHED);
}

static void hold(size_t count, size_t size, int has_nodes)
{
	for (size_t i = 0; i < count; i++) {
		if (has_nodes)
			new_block(NODE);
		new_block(size);
	}
}

static void hold_and_return(size_t count, size_t size)
{
	void **blocks = count % PRIME ? malloc(count * sizeof *blocks) : NULL;
	int (*trim)(size_t) = (int (*)(size_t))dlsym(RTLD_DEFAULT, "malloc_trim");

	if (!blocks)
		abort();
	for (size_t i = 0; i < count; i++)
		blocks[i] = new_block(size);
	for (size_t i = 0; i < count; i++)
		free(blocks[i * PRIME % count]);
	free(blocks);
	if (trim)
		trim(0);
}

static void wander(size_t count, size_t size)
{
	static void *window[WINDOW];

	for (size_t i = 0; i < count; i++) {
		free(window[i % WINDOW]);
		window[i % WINDOW] = new_block(size);
	}
}

static void print_usage(void)
{
	FILE *status = fopen("/proc/self/status", "re"), *maps = fopen("/proc/self/maps", "re");
	long rss = 0, size = 0, mappings = 0;
	char line[256];

	if (!status || !maps)
		abort();
	while (fgets(line, sizeof line, status)) {
		if (strncmp(line, "VmRSS:", 6) == 0)
			rss = atol(line + 6);
		if (strncmp(line, "VmSize:", 7) == 0)
			size = atol(line + 7);
	}
	for (int byte; (byte = getc(maps)) != EOF;)
		mappings += byte == '\n';
	printf("%ld %ld %ld\n", rss, size, mappings);
	fclose(status);
	fclose(maps);
}

int main(int argc, char **argv)
{
	const char *name = argc == 4 ? argv[1] : "";
	size_t count = *name ? strtoul(argv[2], NULL, 10) : 0, size = *name ? strtoul(argv[3], NULL, 10) : 0;

	if (strcmp(name, "hold") == 0 || strcmp(name, "mixed") == 0) {
		hold(count, size, *name == 'm');
	} else if (strcmp(name, "return") == 0) {
		hold_and_return(count, size);
	} else if (strcmp(name, "wander") == 0) {
		wander(count, size);
	} else {
		fputs("usage: tables hold | mixed | return | wander  COUNT SIZE\n", stderr);
		return 2;
	}
	print_usage();
	return 0;
}
