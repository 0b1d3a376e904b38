#include "report/formats/mtag/read.h"

#include "report/formats/bytes.h"
#include "report/formats/mtag/trees.h"
#include "report/formats/stream.h"
#include "report/model/process.h"
#include "report/model/profile/data.h"
#include "report/util/escape.h"
#include "report/util/figures.h"

#include <string.h>

enum { SIZE_LIMIT_MIB = 128, ESCAPE_SIZE = sizeof "\\xNN" - 1 };

/* A tool may have sorted the keys, so any of several counts. */
static bool recognise(const char *start, size_t size)
{
	static const char *const keys[] = { "\"tmStartProfiling\"", ("\"" HL_MTAG_TREE),
		                            "\"nTotalNetTrackedBytes\"" };

	if (start[strspn(start, " \t\r\n")] != '{')
		return false;
	for (size_t i = 0; i < HL_COUNT_OF(keys); i++)
		if (memmem(start, size, keys[i], strlen(keys[i])))
			return true;
	return false;
}

/* Ends the text with a NUL. */
static int read_whole(struct hl_stream *stream, struct hl_bytes *text, struct hl_error *error)
{
	int result;

	do {
		if (text->count + stream->size > (size_t)SIZE_LIMIT_MIB << 20)
			return HL_FAIL(error, -EFBIG,
			               "%s has more than %d MiB, which is the limit for malloc-tag's JSON",
			               stream->path, SIZE_LIMIT_MIB);
		if (memchr(stream->data, '\0', stream->size))
			return HL_FAIL(error, -EINVAL, "%s: not valid JSON: it has a NUL byte", stream->path);
		hl_bytes_add(text, stream->data, stream->size);
		hl_stream_take(stream, stream->size);
	} while ((result = hl_stream_fill(stream, error)) > 0);
	hl_bytes_add(text, "", 1);
	return result;
}

/* malloc-tag copies names byte by byte, and may cut one within a character. Such bytes become the text \xNN,
 * as they are shown everywhere. To be freed. */
static char *as_utf8(const char *raw)
{
	char *escaped = hl_escape_invalid(raw);
	size_t length = strlen(escaped);
	char *result = hl_alloc(length + (length - strlen(raw)) / (ESCAPE_SIZE - 1) + 1, 1), *end = result;

	for (const char *at = escaped; *raw; raw++) {
		size_t size = *at == *raw ? 1 : ESCAPE_SIZE;
		if (size > 1)
			*end++ = '\\';
		end = mempcpy(end, at, size);
		at += size;
	}
	free(escaped);
	return result;
}

static int parse(const char *raw, const char *path, struct hl_mtag_file *file, struct hl_error *error)
{
	json_error_t fault;
	json_t *root = json_loads(raw, JSON_REJECT_DUPLICATES, &fault);

	if (!root && json_error_code(&fault) == json_error_invalid_utf8) {
		char *text = as_utf8(raw);
		root = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
		free(text);
	}
	if (!root)
		return HL_FAIL(error, -EINVAL, "%s, line %d: %s: %s", path, fault.line,
		               json_error_code(&fault) == json_error_premature_end_of_input
		                       ? "the file is cut"
		                       : "not valid JSON",
		               fault.text);
	int result = hl_mtag_read_trees(root, path, file, error);
	json_decref(root);
	return result;
}

static void describe(const struct hl_mtag_file *file, struct hl_process *process)
{
	const struct hl_threading *threading = file->threading;
	struct hl_scope_costs *sums = hl_threading_add_up(threading);
	int64_t frees = 0;

	for (size_t id = 1; id <= threading->scopes.count; id++)
		frees = hl_sum(frees, hl_threading_scope(threading, id)->mtag_calls[HL_MTAG_FREE]);
	for (size_t i = 0; !process->program && i < threading->threads.count; i++)
		if (threading->threads.items[i].tid == file->pid && !threading->threads.items[i].pattern)
			process->program = hl_copy(threading->threads.items[i].name);
	process->record.pid = file->pid ? file->pid : -1;
	process->record.allocs = (uint64_t)sums->total.of[HL_COST_ALLOCS];
	process->allocated_bytes = sums->total.of[HL_COST_ALLOCATED_BYTES];
	process->record.frees = (uint64_t)frees;
	free(sums);
}

static int read_snapshot(struct hl_stream *stream, struct hl_process *process,
                         struct hl_diagnostics *warnings, struct hl_error *error)
{
	struct hl_mtag_file *file = process->imported = hl_alloc(1, sizeof *file);
	struct hl_bytes text = { 0 };
	int result = read_whole(stream, &text, error);

	if (result == 0)
		result = parse((const char *)text.items, stream->path, file, error);
	free(text.items);
	if (result < 0)
		return result;
	describe(file, process);
	if (file->wrong_totals)
		HL_DIAGNOSE(warnings, HL_DIAG_IMPORT_WRONG_TOTALS, stream->path,
		            hl_count(file->wrong_totals).text, hl_plural(file->wrong_totals));
	return 0;
}

static void move_to_node(void *node, struct hl_site *site)
{
	site->node = *(const uint32_t *)node;
}

static void note_refused_scopes(struct hl_profile_data *data)
{
	int64_t refused = 0;

	for (size_t i = 0; i < data->threading->threads.count; i++)
		refused = hl_sum(refused, data->threading->threads.items[i].mtag.refused_scopes);
	if (refused)
		hl_string_list_add(&data->caveats,
		                   "malloc-tag refused to open a scope %s time%s, at one of its limits. The "
		                   "enclosing scope has those costs.",
		                   hl_count(refused).text, hl_plural(refused));
}

/* A snapshot has nothing but its trees, so they are loaded even if threads are not wanted. */
static void load(const struct hl_process *process, struct hl_profile_data *data,
                 struct hl_import_wishes wishes, struct hl_stacks *stacks)
{
	const struct hl_mtag_file *file = process->imported;
	uint32_t node = hl_stacks_add_marker(stacks, HL_MARKER_UNRECORDED);

	(void)wishes;
	data->threading = hl_threading_copy(file->threading);
	hl_threading_change_sites(data->threading, move_to_node, &node);
	for (size_t id = 1; id <= data->threading->sites.count; id++)
		hl_sites_add(data->tables[HL_SPACE_HEAP], node,
		             &((const struct hl_site *)hl_set_at(&data->threading->sites, id))->costs);
	note_refused_scopes(data);
}

static void free_file(void *imported)
{
	hl_threading_free(((struct hl_mtag_file *)imported)->threading);
	free(imported);
}

const struct hl_importer hl_mtag_importer = {
	.name = "malloc-tag JSON",
	.lacks = "malloc-tag records no call stacks, no peak and nothing about what is live: it counts a "
		 "free where it is called, and none for realloc.",
	.is_also_written = true,
	.has = HL_HAS_USABLE_SIZES,
	.costs = HL_COST_BIT(HL_COST_ALLOCS) | HL_COST_BIT(HL_COST_ALLOCATED_BYTES),
	.recognise = recognise,
	.read = read_snapshot,
	.load = load,
	.free = free_file,
};
