#include "report/write/html/sources.h"

#include "common/run/secrets.h"
#include "report/util/path.h"

#include "common/sys/sys.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONTEXT = 12, LONGEST_LINE = 400, LARGEST_FILE = 16 << 20, MOST_FILES = 1000, ROOM = 3 << 20 };

struct source_file {
	uint32_t file;            /* an index */
	uint64_t used_unix_ns;    /* when it was compiled or run; 0 if unknown */
	HL_ARRAY(uint32_t) lines; /* the numbers of the lines on stacks, hottest first */
};

void hl_html_sources_learn(struct hl_html_sources *sources, const struct hl_view *view)
{
	uint64_t start = view->start_unix_ns;

	sources->is_hidden |= hl_view_setting(view, HL_OPT_INFO_HIDDEN) ||
	                      (view->old && hl_view_setting(view->old, HL_OPT_INFO_HIDDEN));
	if (start && (!sources->start_unix_ns || start < sources->start_unix_ns))
		sources->start_unix_ns = start;
	for (size_t i = 0; view->data && view->process && !view->importer && i < view->data->builds.count;
	     i++) {
		const struct hl_build *build = &view->data->builds.items[i];
		((struct hl_html_build *)hl_set_entry(&sources->builds, &build->module))->mtime_ns =
			build->file_mtime_ns;
	}
}

static int hottest_first(const void *left, const void *right)
{
	const struct hl_html_line *a = left, *b = right;

	if (a->heat != b->heat)
		return HL_COMPARE(b->heat, a->heat);
	return memcmp(&a->key, &b->key, sizeof a->key);
}

static uint64_t time_of_use(const struct hl_html_sources *sources, const char *module)
{
	uint32_t id = module ? hl_set_find(&sources->builds, &module) : 0;
	uint64_t built = id ? ((const struct hl_html_build *)hl_set_at(&sources->builds, id))->mtime_ns : 0;

	/* Reproducible builds, such as Nix's, date their binaries to 1970. */
	return built > 2000000000 ? built : sources->start_unix_ns;
}

/* Of struct source_file, hottest first. */
static struct hl_set list_sources(const struct hl_html_sources *sources, const struct hl_html_names *names)
{
	struct hl_set listed = HL_SET(uint32_t, struct source_file);
	HL_ARRAY(struct hl_html_line) lines = { 0 };

	for (size_t id = 1; id <= names->lines.count; id++)
		HL_PUSH(lines, *(const struct hl_html_line *)hl_set_at(&names->lines, id));
	HL_SORT(lines, hottest_first);
	for (size_t i = 0; i < lines.count; i++) {
		const struct hl_html_line *line = &lines.items[i];
		const struct hl_html_function *function =
			hl_set_at(&names->functions, line->key.function + 1);
		if (!function->key.file || function->key.kind == HL_CODE_RUNTIME || !line->key.number ||
		    line->key.old)
			continue;
		struct source_file *source = hl_set_entry(&listed, &(uint32_t){ function->key.file - 1 });
		if (!source->lines.count)
			source->used_unix_ns = time_of_use(sources, line->module);
		HL_PUSH(source->lines, line->key.number);
	}
	free(lines.items);
	return listed;
}

/* Returns why the file cannot be shown, or NULL. *text is to be freed either way. */
static const char *read_text(int descriptor, const char *path, struct stat *status, char **text)
{
	if (fstat(descriptor, status) != 0 || !S_ISREG(status->st_mode))
		return "it is no regular file";
	if (status->st_size > LARGEST_FILE)
		return "it is over 16 MiB";
	*text = hl_alloc((size_t)status->st_size + 1, 1);
	ssize_t size = read(descriptor, *text, (size_t)status->st_size);
	if (size < 0)
		return strerror(errno);
	/* Someone else's profile could name a private file, such as a key, to get it back in the page. */
	const char *dot = strrchr(hl_path_name(path), '.');
	if ((!dot || dot == hl_path_name(path)) && !hl_starts_with(*text, "#!"))
		return "it has no extension and is no script";
	return strlen(*text) == (size_t)size ? NULL : "it is not text";
}

static const char *load(const struct hl_search *search, const char *path, struct stat *status, char **text)
{
	struct hl_string_list paths = { 0 };
	int descriptor = -1;

	hl_search_recorded(search, path, &paths);
	for (size_t i = 0; descriptor < 0 && i < paths.count; i++)
		descriptor = open(paths.items[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	const char *problem = descriptor < 0 ? strerror(errno) : read_text(descriptor, path, status, text);
	if (descriptor >= 0)
		close(descriptor);
	hl_string_list_free(&paths);
	return problem;
}

struct text_line {
	char *text;
	bool is_chosen;
};

struct text_lines {
	struct text_line *items;
	size_t count, capacity;
};

/* Splits the text into lines in place, and cuts long lines short. */
static struct text_lines split(char *text)
{
	struct text_lines lines = { 0 };

	for (char *at = text + hl_bom_size(text); *at;) {
		char *end = at + strcspn(at, "\r\n"),
		     *next = end + (hl_starts_with(end, "\r\n") ? 2 : *end != '\0');
		*end = '\0';
		if (end - at > LONGEST_LINE)
			memcpy(at + LONGEST_LINE - strlen("..."), "...", sizeof "...");
		HL_PUSH(lines, { .text = at });
		at = next;
	}
	return lines;
}

/* Chooses the lines around those on stacks. Returns false if the page has no room for them all. */
static bool choose(const struct source_file *source, struct text_lines *lines, size_t *used)
{
	for (size_t i = 0; i < source->lines.count; i++) {
		size_t number = source->lines.items[i];
		if (*used >= ROOM)
			return false;
		for (size_t at = number - MIN(number, (size_t)CONTEXT + 1);
		     at < MIN(number + CONTEXT, lines->count); at++) {
			*used += lines->items[at].is_chosen ? 0 : strlen(lines->items[at].text) + 1;
			lines->items[at].is_chosen = true;
		}
	}
	return true;
}

static const char *caveat_about(const struct source_file *source, const char *path, const struct stat *status,
                                size_t line_count)
{
	for (size_t i = 0; i < source->lines.count; i++)
		if (source->lines.items[i] > line_count)
			return "This file is shorter than the one that ran, so its lines do not match the "
			       "costs.";
	if (!source->used_unix_ns)
		return "Whether this file has changed since the run is not known.";
	if (hl_nanoseconds(status->st_mtim) > source->used_unix_ns)
		return "This file is newer than the code that ran, so its lines may have moved.";
	return *path == '/' ? NULL
	                    : "This path is relative, and was looked up from where the page was made: it may "
	                      "be another file.";
}

/* Adds the file's lines to the open object. If they cannot be shown, it adds why and returns false. */
static bool write_lines(struct hl_emitter *out, const struct source_file *source, const char *path,
                        const struct hl_search *search, size_t *used)
{
	struct stat status = { 0 };
	char *text = NULL;
	const char *problem = *used >= ROOM ? "there was no room" : load(search, path, &status, &text);

	if (problem || !text) {
		hl_emit_string(out, "problem", problem);
		free(text);
		return false;
	}
	struct text_lines lines = split(text);
	hl_emit_bool(out, "is_cut", !choose(source, &lines, used));
	hl_emit_string(out, "caveat", caveat_about(source, path, &status, lines.count));
	hl_emit_array(out, "lines");
	for (size_t i = 0; i < lines.count; i++) {
		if (!lines.items[i].is_chosen)
			continue;
		hl_mask_source(lines.items[i].text);
		hl_emit_array(out, NULL);
		hl_emit_int(out, NULL, (int64_t)i + 1);
		hl_emit_string(out, NULL, lines.items[i].text);
		hl_emit_end_array(out);
	}
	hl_emit_end_array(out);
	free(lines.items);
	free(text);
	return true;
}

size_t hl_html_sources_write(const struct hl_html_sources *sources, const struct hl_html_names *names,
                             const struct hl_search *search, struct hl_emitter *out)
{
	struct hl_set listed = list_sources(sources, names);
	size_t used = 0, embedded = 0;

	hl_emit_array(out, "sources");
	for (size_t id = 1; id <= listed.count; id++) {
		struct source_file *source = hl_set_at(&listed, id);
		if (embedded == MOST_FILES)
			used = ROOM;
		hl_emit_object(out, NULL);
		hl_emit_int(out, "file", source->file);
		embedded +=
			write_lines(out, source, *(const char **)hl_set_at(&names->files, source->file + 1),
		                    search, &used);
		hl_emit_end_object(out);
		free(source->lines.items);
	}
	hl_emit_end_array(out);
	hl_set_clear(&listed);
	return embedded;
}
