/* The relatives of malloc: functions that are built on malloc, realloc and free. An allocator may bring its
 * own, which would bypass the hooks: mimalloc has strdup, and jemalloc has free_sized. So each export here
 * jumps to the next definition of its name, unless that is the allocator's or missing. Then it jumps to a
 * substitute that calls the hooks. A jump adds no frame to a stack. */
#include "hooks/relatives.h"

#include "bind/binaries.h"
#include "hooks/fast.h"

#include <errno.h>
#include <stdlib.h>

/* glibc's own definition, for the functions in which it calls malloc by the exported name. */
static void *in_glibc(const char *name)
{
	return hl_symbol_in(hl_symbol_glibc(), name).address;
}

/* BSD's realloc that frees the block when it fails. */
static void *realloc_or_free(void *block, size_t size)
{
	void *resized = hl_resize_for_program(block, size, HL_HOOK_FRAME);

	if (!resized && size)
		free(block);
	HL_NO_TAIL_CALL();
	return resized;
}

/* NetBSD's reallocarr. It returns an errno, and leaves the real one alone. */
static int resize_array(void **block, size_t count, size_t size)
{
	int saved = errno;
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		return EOVERFLOW;
	void *resized = hl_resize_for_program(*block, total, HL_HOOK_FRAME);
	errno = saved;
	if (!resized && total)
		return ENOMEM;
	*block = resized;
	return 0;
}

static void free_with_size(void *block, size_t size)
{
	(void)size;
	free(block);
}

static void free_with_alignment(void *block, size_t alignment, size_t size)
{
	(void)alignment, (void)size;
	free(block);
}

size_t hl_relatives_list_unmatched(const char *unmatched[HL_RARE_RELATIVE_COUNT])
{
	static const char rare[HL_RARE_RELATIVE_COUNT][20] = { "reallocf", "reallocarr", "free_sized",
		                                               "free_aligned_sized" };
	size_t count = 0;

	/* A weak reference has found heapline's definition, and its first call may look the name up again. */
	for (size_t i = 0; i < HL_RARE_RELATIVE_COUNT; i++)
		if (!hl_binaries_find_after(hl_symbol_own_object(), rare[i]).address &&
		    !hl_binaries_import(rare[i]))
			unmatched[count++] = rare[i];
	return count;
}

/* A sanitizer checks the calls, so it must see them as they are. */
static void *choose(const char *name, void *substitute)
{
	struct hl_symbol hidden = hl_binaries_find_after(hl_symbol_own_object(), name);

	hl_allocator_find();
	if (!hidden.address || hidden.object == hl_symbol_glibc() ||
	    (hidden.object == hl_allocator.object && !hl_allocator.is_sanitizer))
		return substitute;
	return hidden.address;
}

/* The export gets its name from a label, since headers may define that name as a macro or a fortified
 * wrapper. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
#define DEFINE(result, name, parameters, arguments, substitute) \
	static result first_##name parameters; \
	static result(*target_of_##name) parameters = first_##name; \
	static result first_##name parameters \
	{ \
		HL_STORE(target_of_##name, choose(#name, substitute)); \
		return HL_LOAD(target_of_##name) arguments; \
	} \
	HL_EXPORT result hl_hook_##name parameters __asm__(#name); \
	result hl_hook_##name parameters \
	{ \
		return HL_LOAD(target_of_##name) arguments; \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE(char *, strdup, (const char *text), (text), in_glibc("strdup"))
DEFINE(char *, strndup, (const char *text, size_t limit), (text, limit), in_glibc("strndup"))
DEFINE(wchar_t *, wcsdup, (const wchar_t *text), (text), in_glibc("wcsdup"))
DEFINE(char *, realpath, (const char *path, char *resolved), (path, resolved), in_glibc("realpath"))
DEFINE(void *, reallocf, (void *block, size_t size), (block, size), realloc_or_free)
DEFINE(int, reallocarr, (void **block, size_t count, size_t size), (block, count, size), resize_array)
DEFINE(void, cfree, (void *block), (block), free)
DEFINE(void, free_sized, (void *block, size_t size), (block, size), free_with_size)
DEFINE(void, free_aligned_sized, (void *block, size_t alignment, size_t size), (block, alignment, size),
       free_with_alignment)
