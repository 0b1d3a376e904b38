#include "common/run/exports.h"

#include "common/run/files.h"
#include "common/run/names.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <string.h>

#define LIST_SUFFIX ".hlfiles"
#define LIST_HEADING "# heapline wrote these at exit. A new run removes them, unless they have changed.\n"

const struct hl_exit_export hl_exports[HL_EXPORT_COUNT] = {
	{ ".ini", NULL, .option = HL_OPT_OUTPUT_CONFIG, .marks = { HL_CONFIG_HEADING } },
	{ ".hlpack", "--pack", .option = HL_OPT_STACK_RESOLVE, .marks = { "HLPACK\r\n" } },
	{ ".json", "--json", .option = HL_OPT_OUTPUT_JSON, .marks = { "\"format\": ", "\"processes\": [" } },
	{ ".lua", "--lua", .option = HL_OPT_OUTPUT_LUA, .marks = { "-- heapline's JSON" } },
	{ ".callgrind", "--callgrind", .option = HL_OPT_OUTPUT_CALLGRIND, .marks = { "creator: heapline" },
	  .needs_stacks = true },
	{ ".html", "--html", .option = HL_OPT_OUTPUT_HTML,
	  .marks = { "<meta name=\"generator\" content=\"heapline-report" } },
};

static char content[512];
static HL_LARGE_BSS char own_path[PATH_MAX], moved_path[PATH_MAX];

bool hl_export_may_replace(const struct hl_exit_export *export, const char *path)
{
	struct stat status;

	if (hl_file_is_planted(path))
		return false;
	if (hl_sys_stat(path, &status) < 0)
		return true;
	long length = S_ISREG(status.st_mode) ? hl_sys_read_file(path, content, sizeof content) : 0;
	for (size_t i = 0; length > 0 && i < sizeof export->marks / sizeof *export->marks; i++)
		if (export->marks[i] &&
		    !memmem(content, (size_t)length, export->marks[i], strlen(export->marks[i])))
			return false;
	return length > 0;
}

static bool add_line(struct hl_strbuf *list, const char *record, const struct hl_exit_export *export)
{
	struct stat status;

	if (hl_sys_stat(hl_path_beside(own_path, record, export->suffix), &status) < 0)
		return false;
	hl_strbuf_format(list, "%s %lu %lu\n", export->suffix, (uint64_t)status.st_size,
	                 hl_nanoseconds(status.st_mtim));
	return true;
}

int hl_exports_list(const char *record, unsigned written)
{
	static HL_LARGE_BSS struct hl_draft draft;
	struct hl_strbuf list = HL_TEXT(content);

	hl_strbuf_add(&list, LIST_HEADING);
	for (int i = 0; i < HL_EXPORT_COUNT; i++)
		if (written & 1U << i)
			add_line(&list, record, &hl_exports[i]);
	return hl_file_write(&draft, hl_path_beside(own_path, record, LIST_SUFFIX), &list, HL_ONLY_IF_NEW);
}

static void move_or_remove(const char *record, const char *suffix, const char *to)
{
	hl_path_beside(own_path, record, suffix);
	if (to)
		hl_file_move(own_path, hl_path_beside(moved_path, to, suffix));
	else
		hl_sys_unlink(own_path);
}

void hl_exports_move(const char *record, const char *to)
{
	hl_sys_read_file(hl_path_beside(own_path, record, LIST_SUFFIX), content, sizeof content);
	if (!hl_starts_with(content, LIST_HEADING))
		return;
	for (int i = 0; i < HL_EXPORT_COUNT; i++) {
		char line[64];
		struct hl_strbuf text = HL_TEXT(line);

		if (add_line(&text, record, &hl_exports[i]) && strstr(content, line))
			move_or_remove(record, hl_exports[i].suffix, to);
	}
	move_or_remove(record, LIST_SUFFIX, to);
}
