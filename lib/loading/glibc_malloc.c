#include "loading/glibc_malloc.h"

#include "base/symbols.h"
#include "hooks/sized.h"

#include <string.h>

static struct hl_allocator_calls glibc;

static size_t usable_size(void *block)
{
	return hl_glibc_usable_size(block);
}

static const struct hl_sized_allocator allocator = { .usable_size = usable_size };

HL_INLINE void *allocated(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	if (block)
		hl_sized_alloc(&allocator, block, usable_size(block), requested, hook);
	HL_NO_TAIL_CALL();
	return block;
}

static void *hook_malloc(size_t size)
{
	return allocated(glibc.malloc(size), size, HL_HOOK_FRAME);
}

static void hook_free(void *block)
{
	if (block)
		hl_sized_free(&allocator, block);
	glibc.free(block);
}

static void *hook_calloc(size_t count, size_t size)
{
	return allocated(glibc.calloc(count, size), count * size, HL_HOOK_FRAME);
}

struct realloc_arguments {
	void *block;
	size_t size;
};

static struct hl_resized resize(void *context)
{
	const struct realloc_arguments *arguments = context;
	void *block = glibc.realloc(arguments->block, arguments->size);

	return (struct hl_resized){ .block = block,
		                    .size = block ? usable_size(block) : 0,
		                    .keeps_old = !block && arguments->size };
}

static void *hook_realloc(void *block, size_t size)
{
	struct realloc_arguments arguments = { block, size };

	return block ? hl_sized_resize(&allocator, block, size, HL_HOOK_FRAME, resize, &arguments)
	             : allocated(glibc.realloc(NULL, size), size, HL_HOOK_FRAME);
}

static int hook_posix_memalign(void **block, size_t alignment, size_t size)
{
	int result = glibc.posix_memalign(block, alignment, size);

	if (result == 0)
		allocated(*block, size, HL_HOOK_FRAME);
	return result;
}

static void *hook_aligned_alloc(size_t alignment, size_t size)
{
	return allocated(glibc.aligned_alloc(alignment, size), size, HL_HOOK_FRAME);
}

static void *hook_memalign(size_t alignment, size_t size)
{
	return allocated(glibc.memalign(alignment, size), size, HL_HOOK_FRAME);
}

static void *hook_valloc(size_t size)
{
	return allocated(glibc.valloc(size), size, HL_HOOK_FRAME);
}

static void *hook_pvalloc(size_t size)
{
	return allocated(glibc.pvalloc(size), size, HL_HOOK_FRAME);
}

#define CALLS(X) \
	X(malloc) \
	X(free) X(calloc) X(realloc) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) X(pvalloc)
#define AS_FOUND(name) .name = hl_symbol_in(library, #name).address,
#define AS_ROW(name) { #name, hook_##name },

void *hl_glibc_malloc_hook(const char *name)
{
	static const struct {
		char name[16];
		void *hook;
	} hooks[] = { { "cfree", hook_free }, CALLS(AS_ROW) };

	if (!glibc.malloc) {
		const struct link_map *library = hl_symbol_glibc();
		glibc = (struct hl_allocator_calls){ CALLS(AS_FOUND) };
	}
	for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++)
		if (strcmp(hooks[i].name, name) == 0)
			return hooks[i].hook;
	return NULL;
}
