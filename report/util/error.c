#include "report/util/error.h"

#include <stdio.h>
#include <string.h>

void hl_error_set(struct hl_error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error->message, sizeof error->message, format, arguments);
	va_end(arguments);
}

int hl_fail_errno(struct hl_error *error, const char *action, const char *path)
{
	int code = errno > 0 ? errno : EIO;

	return HL_FAIL(error, -code, "cannot %s %s: %s", action, path, strerror(code));
}

void hl_string_list_add(struct hl_string_list *notes, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	HL_PUSH(*notes, hl_vformat(format, arguments));
	va_end(arguments);
}

void hl_string_list_add_all(struct hl_string_list *notes, const struct hl_string_list *others)
{
	for (size_t i = 0; i < others->count; i++)
		HL_PUSH(*notes, hl_copy(others->items[i]));
}

bool hl_string_list_have(const struct hl_string_list *notes, const char *note)
{
	for (size_t i = 0; i < notes->count; i++)
		if (strcmp(notes->items[i], note) == 0)
			return true;
	return false;
}

void hl_string_list_add_once(struct hl_string_list *notes, const char *note)
{
	if (!hl_string_list_have(notes, note))
		HL_PUSH(*notes, hl_copy(note));
}

void hl_string_list_join(struct hl_string_list *notes, const struct hl_string_list *others)
{
	for (size_t i = 0; i < others->count; i++)
		hl_string_list_add_once(notes, others->items[i]);
}

void hl_string_list_free(struct hl_string_list *notes)
{
	for (size_t i = 0; i < notes->count; i++)
		free(notes->items[i]);
	free(notes->items);
	*notes = (struct hl_string_list){ 0 };
}
