/* memory.h: allocation, growing arrays and lists of strings. Nothing here returns a failure: without memory
 * the report cannot go on, so it says so and exits with status 1. */
#ifndef HL_UTIL_MEMORY_H
#define HL_UTIL_MEMORY_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

__attribute__((noreturn)) void hl_out_of_memory(void);

/* Zeroed. */
__attribute__((returns_nonnull)) void *hl_alloc(size_t count, size_t size);
__attribute__((returns_nonnull)) char *hl_copy(const char *string);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *hl_format(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *hl_vformat(const char *format,
                                                                        va_list arguments);
/* Replaces the allocated `*string` by a longer one. */
__attribute__((format(printf, 2, 3))) void hl_append(char **string, const char *format, ...);

/* Returns `items`, moved if need be, with room for `wanted` of them. */
__attribute__((returns_nonnull)) void *hl_reserve(void *items, size_t *capacity, size_t wanted, size_t size);

/* qsort, which also takes an empty array. */
void hl_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* All zero is an empty array. Release it with free(array.items). */
#define HL_ARRAY(type) \
	struct { \
		__typeof__(type) *items; \
		size_t count, capacity; \
	}

#define HL_PUSH(array, ...) \
	do { \
		__typeof__(*(array).items) pushed = __VA_ARGS__; \
		(array).items = hl_reserve((array).items, &(array).capacity, (array).count + 1, \
		                           sizeof(__typeof__(pushed))); \
		(array).items[(array).count++] = pushed; \
	} while (0)

#define HL_SORT(array, compare) \
	hl_sort((array).items, (array).count, sizeof(__typeof__(*(array).items)), compare)
#define HL_COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define HL_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct hl_weighted {
	uint32_t id;
	int64_t weight;
};

/* Compares what starts with a struct hl_weighted: by the weight without its sign, and then by the id. */
int hl_heaviest_first(const void *left, const void *right);

/* Owns copies of its strings. All zero is an empty list. */
struct hl_string_list {
	char **items;
	size_t count, capacity;
};

__attribute__((format(printf, 2, 3))) void hl_string_list_add(struct hl_string_list *list, const char *format,
                                                              ...);
void hl_string_list_add_all(struct hl_string_list *list, const struct hl_string_list *others);
/* These three search the whole list, so they suit short lists only. */
bool hl_string_list_contains(const struct hl_string_list *list, const char *string);
void hl_string_list_add_once(struct hl_string_list *list, const char *string);
void hl_string_list_add_missing(struct hl_string_list *list, const struct hl_string_list *others);
void hl_string_list_free(struct hl_string_list *list);

#endif
