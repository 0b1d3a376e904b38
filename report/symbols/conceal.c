#include "report/symbols/conceal.h"

#include "report/util/path.h"

#include <string.h>

#define LEFT_OUT "..."

static const char *intern_and_free(struct hl_strings *strings, char *text)
{
	const char *interned = hl_intern(strings, text);

	free(text);
	return interned;
}

const char *hl_conceal_source(struct hl_strings *strings, const char *file)
{
	static const char *const marks[] = { "/include/c++/",  "/usr/include/", "/lib/gcc/", "/lib/clang/",
		                             "/libstdc++-v3/", "/rustlib/src/", "/rustc/" };

	for (size_t i = 0; file && i < HL_COUNT_OF(marks); i++) {
		const char *mark = strstr(file, marks[i]);
		if (mark)
			return intern_and_free(strings,
			                       hl_format("%s%s", mark == file ? "" : LEFT_OUT, mark));
	}
	return file ? hl_intern(strings, hl_path_name(file)) : NULL;
}

/* Each path that begins with `folder` is cut down to its last part. It takes over `note`. */
static char *without_folder(char *note, const char *folder)
{
	size_t length = strlen(folder);
	char *rest = note, *result = hl_copy("");

	while (length && folder[length - 1] == '/')
		length--;
	for (char *at; length > 1 && (at = memmem(rest, strlen(rest), folder, length));) {
		char *end = at + length, *slash = memrchr(end, '/', strcspn(end, " "));
		hl_append(&result, "%.*s" LEFT_OUT, (int)(at - rest), rest);
		rest = slash ? slash : end;
	}
	hl_append(&result, "%s", rest);
	free(note);
	return result;
}

const char *hl_conceal_note(struct hl_strings *strings, const struct hl_search *search, const char *note)
{
	if (!note)
		return NULL;
	char *text = hl_copy(note);

	/* A folder without a slash could be any word, and tells nothing of where it is. */
	for (size_t i = 0; i < search->debug_dirs.count; i++)
		if (strchr(search->debug_dirs.items[i], '/'))
			text = without_folder(text, search->debug_dirs.items[i]);
	if (search->sysroot && strchr(search->sysroot, '/'))
		text = without_folder(text, search->sysroot);
	return intern_and_free(strings, text);
}

void hl_conceal_book(struct hl_strings *strings, const struct hl_search *search, struct hl_name_book *book)
{
	for (size_t id = 1; id <= book->builds.count; id++) {
		struct hl_build_names *build = hl_set_at(&book->builds, id);
		build->advice = hl_conceal_note(strings, search, build->advice);
		for (size_t i = 0; i < build->lines.count; i++)
			build->lines.items[i].file = hl_conceal_source(strings, build->lines.items[i].file);
	}
	for (size_t id = 1; id <= book->copies.count; id++) {
		struct hl_copy_notes *copy = hl_set_at(&book->copies, id);
		copy->fault = hl_conceal_note(strings, search, copy->fault);
		copy->advice = hl_conceal_note(strings, search, copy->advice);
	}
}
