#include "report/model/hidden.h"

#include "report/util/path.h"

#include <ctype.h>
#include <string.h>

void hl_hidden_add_folder(struct hl_strings *folders, const char *path)
{
	if (path && strchr(path, '/'))
		hl_intern_and_free(folders, hl_path_folder(path));
}

bool hl_hidden_add_run(struct hl_strings *folders, const struct hl_run *run)
{
	bool found = false;

	for (size_t i = 0; i < run->processes.count; i++) {
		const struct hl_process *process = &run->processes.items[i];
		if (!hl_process_is_hidden(process))
			continue;
		found = true;
		hl_hidden_add_folder(folders, process->pack ? process->pack->path : process->record_path);
		hl_hidden_add_folder(folders, process->pack ? NULL : process->profile.path);
	}
	return found;
}

/* The length of the longest prefix of `text` that ends in a slash and is also a prefix of a folder. */
static size_t folder_length(const struct hl_strings *folders, const char *text)
{
	size_t longest = 0;

	for (size_t id = 1; id <= folders->copies.count; id++) {
		const char *folder = hl_strings_at(folders, id);
		for (size_t same = 0; folder[same] && folder[same] == text[same]; same++)
			if (folder[same] == '/' && same > 0 && same >= longest)
				longest = same + 1;
	}
	return longest;
}

void hl_hidden_strip(const struct hl_strings *folders, char *message)
{
	for (char *at = message; *at; at++) {
		size_t length = at == message || strchr(" ('\"", at[-1]) ? folder_length(folders, at) : 0;
		if (length)
			memmove(at, at + length, strlen(at + length) + 1);
		if (!*at)
			break;
	}
}

void hl_hidden_strip_all(const struct hl_strings *folders, struct hl_string_list *messages)
{
	for (size_t i = 0; folders->copies.count && i < messages->count; i++)
		hl_hidden_strip(folders, messages->items[i]);
}

#define LEFT_OUT "..."

const char *hl_hidden_strip_source(struct hl_strings *strings, const char *file)
{
	static const char *const marks[] = { "/include/c++/",  "/usr/include/", "/lib/gcc/", "/lib/clang/",
		                             "/libstdc++-v3/", "/rustlib/src/", "/rustc/" };

	for (size_t i = 0; file && i < HL_COUNT_OF(marks); i++) {
		const char *mark = strstr(file, marks[i]);
		if (mark)
			return hl_intern_and_free(strings,
			                          hl_format("%s%s", mark == file ? "" : LEFT_OUT, mark));
	}
	return file ? hl_intern(strings, hl_path_name(file)) : NULL;
}

/* A note names one path at most. A folder's name may have any characters, blanks too, so this removes
 * everything from the word with the first slash up to the last slash. */
const char *hl_hidden_strip_note(struct hl_strings *strings, const char *note)
{
	if (!note)
		return NULL;
	/* Two of the system's error messages have a slash too. A pack has nothing of a note but its text. */
	const char *cause = strstr(note, ": Input/output error");
	if (!cause)
		cause = strstr(note, ": Remote I/O error");
	const char *last = memrchr(note, '/', cause ? (size_t)(cause - note) : strlen(note));
	const char *first = last ? strchr(note, '/') : NULL;

	while (first && first > note && first[-1] != ' ')
		first--;
	if (first == last)
		return hl_intern(strings, note);
	return hl_intern_and_free(strings, hl_format("%.*s" LEFT_OUT "%s", (int)(first - note), note, last));
}

/* Clang writes "(lambda at /src/a.cc:8:18)", and the like for unnamed types. */
const char *hl_hidden_strip_function(struct hl_strings *strings, const char *function)
{
	if (!function || !strstr(function, " at "))
		return function;
	char *result = hl_copy("");

	for (const char *at; (at = strstr(function, " at "));) {
		const char *path = at + strlen(" at "), *end = path;
		while (*end && !(*end == ':' && isdigit((unsigned char)end[1])))
			end++;
		const char *slash = memrchr(path, '/', (size_t)(end - path));
		hl_append(&result, "%.*s", (int)(path - function), function);
		function = slash ? slash + 1 : path;
	}
	hl_append(&result, "%s", function);
	return hl_intern_and_free(strings, result);
}

void hl_hidden_strip_book(struct hl_strings *strings, struct hl_name_book *book)
{
	for (size_t id = 1; id <= book->builds.count; id++) {
		struct hl_build_names *build = hl_set_at(&book->builds, id);
		build->advice = hl_hidden_strip_note(strings, build->advice);
		for (size_t i = 0; i < build->lines.count; i++) {
			struct hl_source_line *line = &build->lines.items[i];
			line->function = hl_hidden_strip_function(strings, line->function);
			line->file = hl_hidden_strip_source(strings, line->file);
		}
	}
	for (size_t id = 1; id <= book->copies.count; id++) {
		struct hl_copy_notes *copy = hl_set_at(&book->copies, id);
		copy->fault = hl_hidden_strip_note(strings, copy->fault);
		copy->advice = hl_hidden_strip_note(strings, copy->advice);
	}
}
