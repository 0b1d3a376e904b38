#include "report/util/memory.h"

#include <stdio.h>
#include <string.h>

void hl_out_of_memory(void)
{
	fputs("heapline-report: out of memory\n", stderr);
	exit(1);
}

static void *checked(void *memory)
{
	if (!memory)
		hl_out_of_memory();
	return memory;
}

void *hl_alloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

char *hl_copy(const char *string)
{
	return checked(strdup(string));
}

char *hl_vformat(const char *format, va_list arguments)
{
	char *string;

	if (vasprintf(&string, format, arguments) < 0)
		hl_out_of_memory();
	return string;
}

char *hl_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *string = hl_vformat(format, arguments);
	va_end(arguments);
	return string;
}

void hl_append(char **string, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *tail = hl_vformat(format, arguments), *longer = hl_format("%s%s", *string, tail);
	va_end(arguments);
	free(tail);
	free(*string);
	*string = longer;
}

void *hl_reserve(void *items, size_t *capacity, size_t wanted, size_t size)
{
	size_t bytes;

	if (items && wanted <= *capacity)
		return items;
	*capacity += *capacity / 2 + 4;
	if (*capacity < wanted)
		*capacity = wanted;
	if (__builtin_mul_overflow(*capacity, size, &bytes))
		hl_out_of_memory();
	return checked(realloc(items, bytes));
}

void hl_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

int hl_heaviest_first(const void *left, const void *right)
{
	const struct hl_weighted *a = left, *b = right;
	int order = HL_COMPARE(llabs(b->weight), llabs(a->weight));

	return order ? order : HL_COMPARE(a->id, b->id);
}

void hl_string_list_add(struct hl_string_list *list, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	HL_PUSH(*list, hl_vformat(format, arguments));
	va_end(arguments);
}

void hl_string_list_add_all(struct hl_string_list *list, const struct hl_string_list *others)
{
	for (size_t i = 0; i < others->count; i++)
		HL_PUSH(*list, hl_copy(others->items[i]));
}

bool hl_string_list_contains(const struct hl_string_list *list, const char *string)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], string) == 0)
			return true;
	return false;
}

void hl_string_list_add_once(struct hl_string_list *list, const char *string)
{
	if (!hl_string_list_contains(list, string))
		HL_PUSH(*list, hl_copy(string));
}

void hl_string_list_add_missing(struct hl_string_list *list, const struct hl_string_list *others)
{
	for (size_t i = 0; i < others->count; i++)
		hl_string_list_add_once(list, others->items[i]);
}

void hl_string_list_free(struct hl_string_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct hl_string_list){ 0 };
}
