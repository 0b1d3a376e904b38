/* An allocator whose strdup, free_sized and the like do not go through its exported malloc and free, as in
 * mimalloc 3 and jemalloc 5.3.1. A block has exactly the size that was asked for. */
#include <stddef.h>
#include <stdint.h>

void *__libc_malloc(size_t size);
void __libc_free(void *block);
void *memcpy(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
size_t strnlen(const char *text, size_t limit);
size_t wcslen(const wchar_t *text);

enum { HEADER_WORDS = 2 };

static size_t size_of(const void *block)
{
	return block ? ((const size_t *)block)[-1] : 0;
}

static void *take(size_t size)
{
	size_t *start = size < PTRDIFF_MAX ? __libc_malloc(HEADER_WORDS * sizeof *start + size) : NULL;

	if (!start)
		return NULL;
	start[HEADER_WORDS - 1] = size;
	return memset(start + HEADER_WORDS, 0, size);
}

static void give(void *block)
{
	if (block)
		__libc_free((size_t *)block - HEADER_WORDS);
}

static void *move(void *block, size_t size)
{
	void *moved = take(size);

	if (moved && block) {
		memcpy(moved, block, size < size_of(block) ? size : size_of(block));
		give(block);
	}
	return moved;
}

static char *copy(const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);

	return memcpy(take(length + 1), text, length);
}

void *malloc(size_t size) __attribute__((alias("take")));
void *realloc(void *block, size_t size) __attribute__((alias("move")));
size_t malloc_usable_size(const void *block) __attribute__((alias("size_of")));
char *strndup(const char *text, size_t limit) __attribute__((alias("copy")));
void free(void *block) __attribute__((alias("give")));
void cfree(void *block) __attribute__((alias("give")));

void *calloc(size_t count, size_t size)
{
	return take(count * size);
}

char *strdup(const char *text)
{
	return copy(text, PTRDIFF_MAX);
}

wchar_t *wcsdup(const wchar_t *text)
{
	return memcpy(take((wcslen(text) + 1) * sizeof *text), text, wcslen(text) * sizeof *text);
}

/* Only for a path that is resolved already. */
char *realpath(const char *path, const char *resolved)
{
	(void)resolved;
	return copy(path, PTRDIFF_MAX);
}

void *reallocf(void *block, size_t size)
{
	void *moved = move(block, size);

	if (!moved)
		give(block);
	return moved;
}

int reallocarr(void **block, size_t count, size_t size)
{
	*block = move(*block, count * size);
	return 0;
}

void free_sized(void *block, size_t size)
{
	(void)size;
	give(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t size)
{
	(void)alignment, (void)size;
	give(block);
}
