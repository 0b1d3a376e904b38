/* patch_allocator LIBRARY MALLOC FREE ROUNDS: in each round, loads an allocator, patches the functions whose
 * offsets and sizes are on the standard input, allocates and frees 100 blocks, and unloads it. Prints how
 * often the hook saw MALLOC and FREE, and the bytes of anonymous code that are left. */
#include "base/program.h"
#include "bind/detour.h"
#include "unwind/object.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 1000 };

static struct entry {
	size_t offset, size;
	void *original;
	long calls;
} entries[MOST];
static size_t count;

static long hook(long a, long b, long c, long d, long e, long f, double context)
{
	struct entry *entry = (struct entry *)hl_detour_context(context);

	entry->calls++;
	return ((long (*)(long, long, long, long, long, long))entry->original)(a, b, c, d, e, f);
}

static void patch(const struct hl_object *object)
{
	static struct hl_detour detours[MOST];

	for (size_t i = 0; i < count; i++)
		detours[i] =
			(struct hl_detour){ (char *)object->map->l_addr + entries[i].offset, entries[i].size,
			                    (void (*)(void))hook, &entries[i], &entries[i].original };
	enum hl_detour_result result = hl_detours_install(
		(struct hl_loaded_binary){ object->map, object->headers, object->header_count }, detours,
		count);
	if (result != HL_DETOUR_DONE)
		errx(1, "result %d", result);
}

static long calls_at(uintptr_t offset)
{
	for (size_t i = 0; i < count; i++)
		if (entries[i].offset == offset)
			return entries[i].calls;
	return 0;
}

static size_t anonymous_code(void)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[PATH_MAX + 100], *rest;
	size_t bytes = 0;

	while (fgets(line, sizeof line, maps)) {
		size_t start = strtoul(line, &rest, 16), end = strtoul(rest + 1, &rest, 16);
		if (rest[3] == 'x' && !strpbrk(rest, "/["))
			bytes += end - start;
	}
	fclose(maps);
	return bytes;
}

int main(int argc, char **argv)
{
	long mallocs = 0, frees = 0;
	size_t before = anonymous_code();
	char line[100], *rest;

	for (; count < MOST && fgets(line, sizeof line, stdin); count++) {
		entries[count].offset = strtoul(line, &rest, 16);
		entries[count].size = strtoul(rest, NULL, 16);
	}
	hl_program_read();
	hl_object_init();
	for (long round = argc == 5 ? strtol(argv[4], NULL, 10) : 0; round > 0; round--) {
		void *library = dlopen(argv[1], RTLD_NOW);
		void *(*allocate)(size_t) = library ? dlsym(library, argv[2]) : NULL;
		void (*release)(void *) = library ? dlsym(library, argv[3]) : NULL;
		struct hl_object object;
		if (!allocate || !release || !hl_object_find((uintptr_t)allocate, &object))
			errx(1, "%s", dlerror());
		patch(&object);
		for (size_t size = 1; size <= 100; size++)
			release(memset(allocate(size * size), 1, size * size));
		mallocs = calls_at((uintptr_t)allocate - object.map->l_addr);
		frees = calls_at((uintptr_t)release - object.map->l_addr);
		dlclose(library);
	}
	printf("%ld %ld %zu\n", mallocs, frees, anonymous_code() - before);
	return 0;
}
