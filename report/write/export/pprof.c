/* pprof's profile.proto, gzipped. Fields may come in any order, so each is written when first needed. */
#include "report/write/exporters.h"

#include "report/formats/bytes.h"
#include "report/util/escape.h"
#include "report/util/path.h"
#include "report/util/progress.h"
#include "report/write/callers.h"
#include "report/write/labels.h"
#include "report/write/words.h"

#include <string.h>
#include <zlib.h>

enum { BATCH = 1 << 16, WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };

/* The field numbers of profile.proto. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };
enum { TIME = 9, PERIOD_TYPE = 11, PERIOD, COMMENT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { ID = 1 };
enum { MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

/* pprof shows the last type unless it is asked for another. */
static const struct sample_type {
	enum hl_cost cost;
	const char *name;
} sample_types[] = {
	{ HL_COST_ALLOCS, "alloc_objects" },          { HL_COST_ALLOCATED_BYTES, "alloc_space" },
	{ HL_COST_LIVE_BLOCKS, "inuse_objects" },     { HL_COST_LIVE_BYTES, "inuse_space" },
	{ HL_COST_RESIDENT_BYTES, "resident_space" }, { HL_COST_HELD_BYTES, "peak_space" },
};

struct pprof_function {
	uint32_t name, file;
};

/* A location is a frame with those that are inlined into it. */
struct pprof_location {
	struct hl_node key; /* the location of the frames inlined into this one, and this frame */
	bool is_written;
};

struct pprof_writer {
	FILE *out;
	z_stream gzip;
	struct hl_bytes profile;             /* what is not compressed yet */
	struct hl_bytes sample, part, inner; /* messages that are being built */
	const struct hl_stacks *stacks;
	const struct hl_view *view;
	struct hl_stack_memo callers;
	bool shorten;
	struct hl_strings texts;
	struct hl_set strings, mappings, functions, locations;
	uint32_t *function_ids; /* by frame */
	uint32_t *tag_paths;    /* by scope: the index of a string */
};

static void add_number(struct hl_bytes *message, unsigned field, uint64_t value)
{
	hl_bytes_add_number(message, field << 3 | WIRE_NUMBER);
	hl_bytes_add_number(message, value);
}

static void add_string(struct hl_bytes *message, unsigned field, const char *string)
{
	size_t length = strlen(string);

	hl_bytes_add_number(message, field << 3 | WIRE_BYTES);
	hl_bytes_add_number(message, length);
	hl_bytes_add(message, string, length);
}

/* Leaves `inner` empty. */
static void add_message(struct hl_bytes *message, unsigned field, struct hl_bytes *inner)
{
	hl_bytes_add_number(message, field << 3 | WIRE_BYTES);
	hl_bytes_add_block(message, inner);
}

static void compress_profile(struct pprof_writer *writer, int flush)
{
	unsigned char packed[BATCH];

	writer->gzip.next_in = writer->profile.items;
	writer->gzip.avail_in = (unsigned)writer->profile.count;
	do {
		writer->gzip.next_out = packed;
		writer->gzip.avail_out = sizeof packed;
		deflate(&writer->gzip, flush);
		fwrite(packed, 1, sizeof packed - writer->gzip.avail_out, writer->out);
	} while (!writer->gzip.avail_out);
	writer->gzip.next_out = NULL;
	writer->profile.count = 0;
}

/* The index in the table of strings. The empty string has 0. */
static uint32_t string_of(struct pprof_writer *writer, const char *raw)
{
	const char *text =
		hl_intern_and_free(&writer->texts, hl_escape_unprintable(raw ? raw : "", SIZE_MAX));
	size_t known = writer->strings.count;
	uint32_t id = hl_set_add(&writer->strings, &text);

	if (id > known)
		add_string(&writer->profile, STRING, text);
	return id - 1;
}

/* A value type, a label and a line each have fields 1 and 2. */
static void add_pair(struct hl_bytes *message, unsigned field, uint64_t first, uint64_t second)
{
	struct hl_bytes pair = { 0 };

	add_number(&pair, 1, first);
	add_number(&pair, 2, second);
	add_message(message, field, &pair);
	free(pair.items);
}

static void add_strings(struct pprof_writer *writer, struct hl_bytes *message, unsigned field,
                        const char *first, const char *second)
{
	uint32_t first_id = string_of(writer, first);

	add_pair(message, field, first_id, string_of(writer, second));
}

/* A mapping claims to have all names, so that pprof does not look for the binary. */
static uint32_t mapping_of(struct pprof_writer *writer, const char *module)
{
	size_t known = writer->mappings.count;
	uint32_t id = hl_set_add(&writer->mappings, &module);

	if (id > known) {
		add_number(&writer->inner, ID, id);
		add_number(&writer->inner, MAPPING_FILE, string_of(writer, module));
		for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
			add_number(&writer->inner, field, true);
		add_message(&writer->profile, MAPPING, &writer->inner);
	}
	return id;
}

/* A function gets no system name, or pprof would demangle and cut its name. */
static uint32_t function_of(struct pprof_writer *writer, uint32_t frame_id)
{
	uint32_t *id = &writer->function_ids[frame_id];
	size_t known = writer->functions.count;

	if (*id)
		return *id;
	const struct hl_frame *frame = hl_stacks_frame(writer->stacks, frame_id);
	char *name = hl_function_name(frame, writer->shorten);
	/* pprof merges functions of one name, so Python's <module> and the like get their file's name. */
	if (frame->priority != HL_PRIORITY_NATIVE && *name == '<' && frame->file)
		hl_append(&name, " %s", hl_path_source_name(frame->file));
	struct pprof_function key = { .name = string_of(writer, name) };
	key.file = string_of(writer, frame->file);
	free(name);
	*id = hl_set_add(&writer->functions, &key);
	if (*id > known) {
		add_number(&writer->inner, ID, *id);
		add_number(&writer->inner, FUNCTION_NAME, key.name);
		add_number(&writer->inner, FUNCTION_FILE, key.file);
		add_message(&writer->profile, FUNCTION, &writer->inner);
	}
	return *id;
}

/* Writes the location of the frames from `node` outwards, without `end`. */
static void write_location(struct pprof_writer *writer, uint32_t id, uint32_t node, uint32_t end)
{
	struct hl_bytes location = { 0 };

	add_number(&location, ID, id);
	add_number(&location, LOCATION_MAPPING,
	           mapping_of(writer, hl_stacks_innermost(writer->stacks, node)->module));
	for (; node != end; node = hl_callers_next(&writer->callers, node))
		add_pair(&location, LOCATION_LINE,
		         function_of(writer, hl_stacks_node(writer->stacks, node)->frame),
		         hl_line_to_export(hl_stacks_innermost(writer->stacks, node)));
	add_message(&writer->profile, LOCATION, &location);
	free(location.items);
}

/* Moves *node past the frames of the location. */
static uint32_t take_location(struct pprof_writer *writer, uint32_t *node)
{
	uint32_t first = *node, id = 0;

	for (bool is_inlined = true; is_inlined && *node; *node = hl_callers_next(&writer->callers, *node)) {
		is_inlined = hl_stacks_innermost(writer->stacks, *node)->inlined;
		id = hl_set_add(
			&writer->locations,
			&(struct hl_node){ id, .frame = hl_stacks_node(writer->stacks, *node)->frame });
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
	add_message(sample, SAMPLE_LOCATIONS, &writer->part);
	for (size_t i = 0; i < HL_COUNT_OF(sample_types); i++)
		if (hl_view_shows(writer->view, sample_types[i].cost))
			hl_bytes_add_number(&writer->part, (uint64_t)site->costs.of[sample_types[i].cost]);
	add_message(sample, SAMPLE_VALUES, &writer->part);
	if (site->scope)
		add_labels(writer, sample, site->scope);
	add_message(&writer->profile, SAMPLE, sample);
	if (writer->profile.count >= BATCH)
		compress_profile(writer, Z_NO_FLUSH);
}

static void write_head(struct pprof_writer *writer, const struct hl_export *file)
{
	const struct hl_view *view = file->view;
	struct hl_string_list caveats = { 0 };

	string_of(writer, "");
	/* pprof takes the first mapping for the program. */
	mapping_of(writer, view->process ? view->process->program : NULL);
	for (size_t i = 0; i < HL_COUNT_OF(sample_types); i++)
		if (hl_view_shows(view, sample_types[i].cost))
			add_strings(writer, &writer->profile, SAMPLE_TYPE, sample_types[i].name,
			            hl_cost_is_bytes(sample_types[i].cost) ? "bytes" : "count");
	add_strings(writer, &writer->profile, PERIOD_TYPE, "space", "bytes");
	add_number(&writer->profile, PERIOD, 1);
	add_number(&writer->profile, TIME, view->start_unix_ns);
	hl_words_caveats(file->view, file->options, &caveats);
	for (size_t i = 0; i < caveats.count; i++)
		add_number(&writer->profile, COMMENT, string_of(writer, caveats.items[i]));
	hl_string_list_free(&caveats);
}

int hl_write_pprof(const struct hl_export *file)
{
	const struct hl_threading *threading = file->view->data->threading;
	const struct hl_set *samples =
		threading && threading->sites.count ? &threading->sites : &hl_view_heap(file->view)->sites;
	struct pprof_writer writer = {
		.out = file->out,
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

	if (deflateInit2(&writer.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
	                 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		hl_out_of_memory();
	write_head(&writer, file);
	for (size_t id = 1; id <= samples->count; id++) {
		write_sample(&writer, hl_set_at(samples, id), &writer.sample);
		hl_progress("Writing samples", id, samples->count);
	}
	compress_profile(&writer, Z_FINISH);
	deflateEnd(&writer.gzip);
	free(writer.sample.items);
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
	hl_stack_memo_free(&writer.callers);
	return 0;
}
