/* Each keep_ function leaks one block, and each drop_ function allocates one and frees it. */
#include "cases/case.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* Few C libraries have these. */
__attribute__((weak)) void *reallocf(void *block, size_t size);
__attribute__((weak)) int reallocarr(void *block, size_t count, size_t size);
__attribute__((weak)) void cfree(void *block);
__attribute__((weak)) void free_sized(void *block, size_t size);
__attribute__((weak)) void free_aligned_sized(void *block, size_t alignment, size_t size);

static void *kept;

static void keep_strdup(void)
{
	CHECK(strcmp(kept = strdup("a name"), "a name") == 0);
}

static void keep_strndup(void)
{
	CHECK(strcmp(kept = strndup("a name", 3), "a n") == 0);
}

static void keep_wcsdup(void)
{
	CHECK(wcscmp(kept = wcsdup(L"a name"), L"a name") == 0);
}

static void keep_realpath(void)
{
	CHECK(strcmp(kept = realpath("/", NULL), "/") == 0);
}

static void keep_reallocf(void)
{
	CHECK((kept = reallocf(malloc(100), 200)));
}

static void keep_reallocarr(void)
{
	kept = malloc(100);
	CHECK(reallocarr((void *)&kept, 30, 10) == 0);
}

static void drop_reallocf(void)
{
	CHECK(!reallocf(malloc(100), SIZE_MAX));
}

static void drop_cfree(void)
{
	cfree(malloc(100));
}

static void drop_free_sized(void)
{
	free_sized(malloc(100), 100);
}

static void drop_free_aligned_sized(void)
{
	free_aligned_sized(malloc(128), 16, 128);
}

int main(void)
{
	keep_strdup();
	keep_strndup();
	keep_wcsdup();
	keep_realpath();
	keep_reallocf();
	keep_reallocarr();
	drop_reallocf();
	drop_cfree();
	drop_free_sized();
	drop_free_aligned_sized();
	return 0;
}
