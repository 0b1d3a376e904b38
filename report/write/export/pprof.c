/* pprof's profile.proto, gzipped. Fields may come in any order, so each is written when it is first needed.
 */
#include "report/write/exporters.h"

#include "report/util/escape.h"
#include "report/util/path.h"
#include "report/util/progress.h"
#include "report/write/callers.h"
#include "report/write/export/gzip.h"
#include "report/write/export/protobuf.h"
#include "report/write/labels.h"
#include "report/write/words.h"

enum {
	SAMPLE_TYPE = 1,
	SAMPLE,
	MAPPING,
	LOCATION,
	FUNCTION,
	STRING,
	TIME = 9,
	PERIOD_TYPE = 11,
	PERIOD,
	COMMENT
};
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { ID = 1 };
enum { MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

/* pprof shows the last one unless it is asked for another. */
static const struct sample_type {
	enum hl_cost cost;
	const char *name;
} sample_types[] = {
	{ HL_COST_ALLOCS, "alloc_objects" },      { HL_COST_ALLOCATED_BYTES, "alloc_space" },
	{ HL_COST_LIVE_BLOCKS, "inuse_objects" }, { HL_COST_LIVE_BYTES, "inuse_space" },
	{ HL_COST_HELD_BYTES, "peak_space" },
};

struct pprof_function {
	uint32_t name, file;
};

/* A location is a frame with those that are inlined into it. */
struct pprof_location {
	struct hl_node key; /* the location of those, and the frame */
	bool is_written;
};

struct pprof_writer {
	struct hl_gzip gzip;
	struct hl_bytes profile, part, inner;
	const struct hl_stacks *stacks;
	const struct hl_view *view;
	struct hl_callers callers;
	bool shorten;
	struct hl_strings texts;
	struct hl_set strings, mappings, functions, locations;
	uint32_t *function_ids; /* by frame */
	uint32_t *tag_paths;    /* by scope: a string */
};

/* The empty one is string 0. */
static uint32_t string_of(struct pprof_writer *writer, const char *raw)
{
	char *printable = hl_escape_unprintable(raw ? raw : "", SIZE_MAX);
	const char *text = hl_intern(&writer->texts, printable);
	size_t known = writer->strings.count;
	uint32_t id = hl_set_add(&writer->strings, &text);

	if (id > known)
		hl_message_add_string(&writer->profile, STRING, text);
	free(printable);
	return id - 1;
}

/* A value type, a label and a line each have fields 1 and 2. */
static void add_pair(struct hl_bytes *message, unsigned field, uint64_t first, uint64_t second)
{
	struct hl_bytes pair = { 0 };

	hl_message_add_number(&pair, 1, first);
	hl_message_add_number(&pair, 2, second);
	hl_message_add_message(message, field, &pair);
	free(pair.items);
}

static void add_strings(struct pprof_writer *writer, struct hl_bytes *message, unsigned field,
                        const char *first, const char *second)
{
	uint32_t first_id = string_of(writer, first);

	add_pair(message, field, first_id, string_of(writer, second));
}

/* It says that it has all names, so that pprof does not look for the binary. */
static uint32_t mapping_of(struct pprof_writer *writer, const char *module)
{
	size_t known = writer->mappings.count;
	uint32_t id = hl_set_add(&writer->mappings, &module);

	if (id > known) {
		hl_message_add_number(&writer->inner, ID, id);
		hl_message_add_number(&writer->inner, MAPPING_FILE, string_of(writer, module));
		for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
			hl_message_add_number(&writer->inner, field, true);
		hl_message_add_message(&writer->profile, MAPPING, &writer->inner);
	}
	return id;
}

/* It has no system name, or pprof would demangle and cut its name. */
static uint32_t function_of(struct pprof_writer *writer, uint32_t frame_id)
{
	uint32_t *id = &writer->function_ids[frame_id];
	size_t known = writer->functions.count;

	if (*id)
		return *id;
	const struct hl_frame *frame = hl_stacks_frame(writer->stacks, frame_id);
	char *name = hl_function_name(frame, writer->shorten);
	/* pprof takes all of one name for one function. */
	if (frame->priority != HL_PRIORITY_NATIVE && *name == '<' && frame->file)
		hl_append(&name, " %s", hl_path_source_name(frame->file));
	struct pprof_function key = { .name = string_of(writer, name) };
	key.file = string_of(writer, frame->file);
	free(name);
	*id = hl_set_add(&writer->functions, &key);
	if (*id > known) {
		hl_message_add_number(&writer->inner, ID, *id);
		hl_message_add_number(&writer->inner, FUNCTION_NAME, key.name);
		hl_message_add_number(&writer->inner, FUNCTION_FILE, key.file);
		hl_message_add_message(&writer->profile, FUNCTION, &writer->inner);
	}
	return *id;
}

/* It has the frames from `node` out to before `end`. */
static void write_location(struct pprof_writer *writer, uint32_t id, uint32_t node, uint32_t end)
{
	struct hl_bytes location = { 0 };

	hl_message_add_number(&location, ID, id);
	hl_message_add_number(&location, LOCATION_MAPPING,
	                      mapping_of(writer, hl_stacks_innermost(writer->stacks, node)->module));
	for (; node != end; node = hl_callers_next(&writer->callers, node))
		add_pair(&location, LOCATION_LINE,
		         function_of(writer, hl_stacks_node(writer->stacks, node)->frame),
		         hl_line_to_export(hl_stacks_innermost(writer->stacks, node)));
	hl_message_add_message(&writer->profile, LOCATION, &location);
	free(location.items);
}

/* Moves *node past the frames of the location. */
static uint32_t take_location(struct pprof_writer *writer, uint32_t *node)
{
	uint32_t first = *node, id = 0;

	for (bool is_inlined = true; is_inlined && *node; *node = hl_callers_next(&writer->callers, *node)) {
		is_inlined = hl_stacks_innermost(writer->stacks, *node)->inlined;
		id = hl_set_add(&writer->locations,
		                &(struct hl_node){ id, hl_stacks_node(writer->stacks, *node)->frame });
	}
	struct pprof_location *location = hl_set_at(&writer->locations, id);
	if (!location->is_written)
		write_location(writer, id, first, *node);
	location->is_written = true;
	return id;
}

/* "outer/inner". Readers have limited the depth. */
static char *path_of(const struct hl_threading *threading, uint32_t id)
{
	const struct hl_scope *scope = hl_threading_scope(threading, id);

	if (!scope->key.parent)
		return hl_copy("");
	char *path = path_of(threading, scope->key.parent);
	hl_append(&path, "%s%s", hl_threading_scope(threading, scope->key.parent)->key.parent ? "/" : "",
	          scope->key.name);
	return path;
}

static void add_labels(struct pprof_writer *writer, struct hl_bytes *sample, uint32_t scope)
{
	const struct hl_threading *threading = writer->view->data->threading;
	const struct hl_scope_key *key = &hl_threading_scope(threading, scope)->key;
	const char *thread = threading->threads.items[key->thread].name;

	if (thread && *thread)
		add_strings(writer, sample, SAMPLE_LABEL, "thread", thread);
	if (key->parent && !writer->tag_paths[scope]) {
		char *path = path_of(threading, scope);
		writer->tag_paths[scope] = string_of(writer, path);
		free(path);
	}
	if (writer->tag_paths[scope])
		add_pair(sample, SAMPLE_LABEL, string_of(writer, "tag"), writer->tag_paths[scope]);
}

static void write_sample(struct pprof_writer *writer, const struct hl_site *site, struct hl_bytes *sample)
{
	for (uint32_t node = hl_stacks_without_skipped(writer->stacks, site->node); node;)
		hl_bytes_add_number(&writer->part, take_location(writer, &node));
	hl_message_add_message(sample, SAMPLE_LOCATIONS, &writer->part);
	for (size_t i = 0; i < HL_COUNT_OF(sample_types); i++)
		if (hl_view_shows(writer->view, sample_types[i].cost))
			hl_bytes_add_number(&writer->part, (uint64_t)site->costs.of[sample_types[i].cost]);
	hl_message_add_message(sample, SAMPLE_VALUES, &writer->part);
	if (site->scope)
		add_labels(writer, sample, site->scope);
	hl_message_add_message(&writer->profile, SAMPLE, sample);
	hl_gzip_drain(&writer->gzip, &writer->profile);
}

static void write_head(struct pprof_writer *writer, const struct hl_export *file)
{
	const struct hl_view *view = file->view;
	struct hl_string_list notes = { 0 };

	string_of(writer, "");
	/* pprof takes the first mapping for the program. */
	mapping_of(writer, view->process ? view->process->program : NULL);
	for (size_t i = 0; i < HL_COUNT_OF(sample_types); i++)
		if (hl_view_shows(view, sample_types[i].cost))
			add_strings(writer, &writer->profile, SAMPLE_TYPE, sample_types[i].name,
			            hl_cost_is_bytes(sample_types[i].cost) ? "bytes" : "count");
	add_strings(writer, &writer->profile, PERIOD_TYPE, "space", "bytes");
	hl_message_add_number(&writer->profile, PERIOD, 1);
	hl_message_add_number(&writer->profile, TIME, view->start_unix_ns);
	hl_words_notes(file->view, file->options, &notes);
	for (size_t i = 0; i < notes.count; i++)
		hl_message_add_number(&writer->profile, COMMENT, string_of(writer, notes.items[i]));
	hl_string_list_free(&notes);
}

int hl_write_pprof(const struct hl_export *file)
{
	const struct hl_threading *threading = file->view->data->threading;
	const struct hl_set *samples =
		threading && threading->sites.count ? &threading->sites : &hl_view_heap(file->view)->sites;
	struct pprof_writer writer = {
		.stacks = file->view->stacks,
		.view = file->view,
		.callers = hl_callers_new(file->view->stacks),
		.shorten = file->options->text.shorten_templates,
		.strings = HL_SET(const char *, const char *),
		.mappings = HL_SET(const char *, const char *),
		.functions = HL_SET(struct pprof_function, struct pprof_function),
		.locations = HL_SET(struct hl_node, struct pprof_location),
		.function_ids = hl_alloc(file->view->stacks->frames.count + 1, sizeof(uint32_t)),
		.tag_paths = hl_alloc(threading ? threading->scopes.count + 1 : 0, sizeof(uint32_t)),
	};
	struct hl_bytes sample = { 0 };

	hl_gzip_begin(&writer.gzip, file->out);
	write_head(&writer, file);
	for (size_t id = 1; id <= samples->count; id++) {
		write_sample(&writer, hl_set_at(samples, id), &sample);
		hl_progress("Writing samples", id, samples->count);
	}
	hl_gzip_end(&writer.gzip, &writer.profile);
	free(sample.items);
	free(writer.profile.items);
	free(writer.part.items);
	free(writer.inner.items);
	free(writer.function_ids);
	free(writer.tag_paths);
	hl_set_clear(&writer.strings);
	hl_set_clear(&writer.mappings);
	hl_set_clear(&writer.functions);
	hl_set_clear(&writer.locations);
	hl_strings_free(&writer.texts);
	hl_callers_free(&writer.callers);
	return 0;
}
