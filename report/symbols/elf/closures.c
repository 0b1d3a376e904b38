#include "report/symbols/elf/closures.h"

#include "report/symbols/demangle.h"
#include "report/symbols/runtime_names.h"
#include "report/util/memory.h"

#include <ctype.h>
#include <string.h>

static bool is_path_character(char character)
{
	return isalnum((unsigned char)character) || character & 0x80 || strchr("_:{}#", character);
}

/* The type of app::load's "{closure#0}" is "app::load::{closure_env#0}". Adds each such "app::load" among the
 * types to `owners`, except those of the standard library. */
static void find_owners(const char *closure, const char *types, struct hl_string_list *owners)
{
	int kind = (int)strcspn(closure, "#");
	char *type = hl_format("::%.*s_env%.*s}", kind, closure, (int)strcspn(closure + kind, "}"),
	                       closure + kind);

	for (const char *end = types; (end = strstr(end, type)); end++) {
		const char *start = end;
		while (start > types && is_path_character(start[-1]))
			start--;
		char *path = hl_format("%.*s", (int)(end - start), start);
		/* A closure in a generic function repeats that function's type arguments. Skip those. */
		bool is_argument =
			memmem(closure, strlen(closure), start, (size_t)(end - start) + strlen(type));
		if (*path && !is_argument && !hl_is_runtime_name(path))
			hl_string_list_add_once(owners, path);
		free(path);
	}
	free(type);
}

void hl_name_closure(struct hl_strings *strings, struct hl_source_line *frame,
                     const struct hl_source_line *caller, const char *with_types)
{
	struct hl_string_list owners = { 0 };

	if (!frame->function || *frame->function != '{' || !caller->function || !with_types)
		return;
	find_owners(frame->function, with_types, &owners);

	char *plain_caller = hl_short_name(caller->function), *name;
	if (owners.count == 1)
		name = hl_format("%s::%s", owners.items[0], frame->function);
	else if (!owners.count && caller->file == frame->file && *plain_caller != '{')
		name = hl_format("%s::%s", plain_caller, frame->function); /* the caller defines it */
	else
		name = hl_format("%s in %s", frame->function, plain_caller);
	frame->function = hl_intern_and_free(strings, name);
	free(plain_caller);
	hl_string_list_free(&owners);
}
