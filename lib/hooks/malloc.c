/* The C allocation functions. */
#include "hooks/fast.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

/* Older headers lack it. */
void *reallocarray(void *block, size_t count, size_t size); // NOLINT(readability-redundant-declaration)

HL_EXPORT void *malloc(size_t size)
{
	return hl_allocated(hl_real.malloc(size), size, HL_HOOK_FRAME);
}

HL_EXPORT void free(void *block)
{
	hl_release(block);
}

HL_EXPORT void *calloc(size_t count, size_t size)
{
	return hl_allocated(hl_real.calloc(count, size), count * size, HL_HOOK_FRAME);
}

HL_EXPORT void *realloc(void *block, size_t size)
{
	return hl_resize(block, size, HL_HOOK_FRAME);
}

HL_EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total)) {
		errno = ENOMEM;
		return NULL;
	}
	return hl_resize_for_program(block, total, HL_HOOK_FRAME);
}

HL_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
	int result = hl_real.posix_memalign(block, alignment, size);

	if (result == 0 && hl_allocator.has_posix_memalign)
		hl_allocated(*block, size, HL_HOOK_FRAME);
	return result;
}

HL_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
	void *block = hl_real.aligned_alloc(alignment, size);

	return hl_allocator.has_aligned_alloc ? hl_allocated(block, size, HL_HOOK_FRAME) : block;
}

HL_EXPORT void *memalign(size_t alignment, size_t size)
{
	void *block = hl_real.memalign(alignment, size);

	return hl_allocator.has_memalign ? hl_allocated(block, size, HL_HOOK_FRAME) : block;
}

HL_EXPORT void *valloc(size_t size)
{
	void *block = hl_real.valloc(size);

	return hl_allocator.has_valloc ? hl_allocated(block, size, HL_HOOK_FRAME) : block;
}

HL_EXPORT void *pvalloc(size_t size)
{
	void *block = hl_real.pvalloc(size);

	return hl_allocator.has_pvalloc ? hl_allocated(block, size, HL_HOOK_FRAME) : block;
}
