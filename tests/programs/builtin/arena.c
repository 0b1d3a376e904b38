/* Gives mimalloc an arena of the program's own, and fills 48 MiB of it through mimalloc. */
#include "cases/case.h"

#include <mimalloc.h>
#include <string.h>

enum { ARENA = 256 << 20, BLOCK = 3 << 10, FILLED = 48 << 20 };

static FRAME void fill(const char *arena)
{
	for (int i = 0; i < FILLED / BLOCK; i++) {
		const char *block = memset(mi_malloc(BLOCK), 1, BLOCK);
		CHECK(block >= arena && block < arena + ARENA);
	}
}

int main(void)
{
	char *mapped =
		mmap(NULL, 2 * (size_t)ARENA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *arena = mapped + (-(uintptr_t)mapped & (ARENA - 1));

	CHECK(mapped != MAP_FAILED && mi_manage_os_memory(arena, ARENA, true, false, true, -1));
	fill(arena);
	return ok();
}
