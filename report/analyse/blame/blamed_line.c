#include "report/analyse/blame/blamed_line.h"

#include "report/symbols/demangle.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <string.h>

/* Cuts "load::{lambda#1}::operator()" down to "load". */
static void drop_inner_functions(char *name)
{
	static const char *const marks[] = { "::{lambda", "::$_",      "::{closure",
		                             "::{{",      ".<locals>", "._omp_fn." };

	for (size_t i = 0; i < HL_COUNT_OF(marks); i++) {
		char *mark = strstr(name, marks[i]);
		if (mark)
			*mark = '\0';
	}
}

static uint64_t add_function(uint64_t hash, const struct hl_frame *frame)
{
	char *name = frame->priority == HL_PRIORITY_NATIVE ? hl_short_name(frame->function)
	                                                   : hl_copy(frame->function);

	if (frame->line)
		drop_inner_functions(name);
	hash = hl_hash_string(hash, name);
	free(name);
	return hash;
}

struct hl_line_key hl_line_key_of(const struct hl_frame *frame)
{
	char *path = hl_path_drop_detours(hl_copy(frame->file     ? frame->file
	                                          : frame->module ? frame->module
	                                                          : ""));
	bool has_line = frame->file && frame->line;
	struct hl_line_key key = { .names = hl_hash_string(0, path),
		                   .position = has_line          ? frame->line
		                               : frame->function ? 0
		                                                 : frame->address,
		                   .old = frame->old,
		                   .marker = frame->marker };

	/* Several files may have a name without a folder: Python's "<string>", or any after info:hidden. */
	if (frame->function && !(has_line && strchr(path, '/')))
		key.names = add_function(key.names, frame);
	free(path);
	return key;
}
