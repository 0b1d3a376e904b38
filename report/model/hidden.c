#include "report/model/hidden.h"

#include "report/util/path.h"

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
