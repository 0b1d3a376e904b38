#include "report/symbols/symbolizer.h"

#include "report/formats/hlprof/profile.h"
#include "report/model/hidden.h"
#include "report/symbols/namer.h"
#include "report/symbols/notebooks.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

#include <string.h>

/* Inlining may add a million nodes to the tree, and this many for each recorded one. */
enum { SPARE_NODES = 1 << 20, NODES_PER_NODE = 32 };

/* The frames of one address, innermost first: a part of chain_frames. */
struct chain {
	uint32_t start, length;
};

struct known_address {
	struct address {
		uint64_t module, address;
	} key;
	struct chain chain;
	bool is_unnamed; /* another copy of the binary may name it later */
};

struct hl_symbolizer {
	struct hl_stacks *stacks;
	struct hl_namer *namer;
	struct hl_set addresses;
	HL_ARRAY(uint32_t) chain_frames;
};

struct hl_symbolizer *hl_symbolizer_new(struct hl_stacks *stacks, const struct hl_search *search)
{
	struct hl_symbolizer *symbolizer = hl_alloc(1, sizeof *symbolizer);

	symbolizer->stacks = stacks;
	symbolizer->namer = hl_namer_new(&stacks->strings, search);
	symbolizer->addresses = HL_SET(struct address, struct known_address);
	return symbolizer;
}

void hl_symbolizer_free(struct hl_symbolizer *symbolizer)
{
	hl_namer_free(symbolizer->namer);
	hl_set_clear(&symbolizer->addresses);
	free(symbolizer->chain_frames.items);
	free(symbolizer);
}

/* The addresses that a recording has in one module, in order, and the index of each one's frame. */
struct batch {
	uint32_t module; /* the namer's id; 0 for none */
	const uint64_t *addresses;
	const size_t *frames;
	size_t count;
};

typedef void batch_step(struct hl_symbolizer *symbolizer, const struct batch *batch, void *context);

struct pending {
	struct address where;
	size_t index;
};

static int by_module(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	if (a->where.module != b->where.module)
		return HL_COMPARE(a->where.module, b->where.module);
	return HL_COMPARE(a->where.address, b->where.address);
}

/* It goes binary by binary, so that none is opened twice. A module without frames has an empty batch. */
static int for_each_batch(struct hl_symbolizer *symbolizer, const struct hl_recording *recording,
                          batch_step *step, void *context, struct hl_error *error)
{
	uint32_t *ids = hl_alloc(recording->modules.count + 1, sizeof *ids);
	uint64_t *addresses = hl_alloc(recording->frames.count, sizeof *addresses);
	size_t *frames = hl_alloc(recording->frames.count, sizeof *frames);
	HL_ARRAY(struct pending) pending = { 0 };
	int result = hl_namer_add_modules(symbolizer->namer, recording, ids + 1, error);

	for (size_t i = 0; i < recording->frames.count; i++) {
		const struct hl_frame_entry *frame = &recording->frames.items[i];
		if (frame->kind <= HL_FRAME_INTERRUPTED)
			HL_PUSH(pending,
			        { { frame->module, frame->address - (frame->kind == HL_FRAME_RETURN) }, i });
	}
	HL_SORT(pending, by_module);
	for (size_t module = 0, next = 0; result == 0 && module <= recording->modules.count; module++) {
		const char *path = module ? recording->modules.items[module - 1].path : "";
		struct batch batch = { ids[module], addresses, frames, 0 };
		for (; next < pending.count && pending.items[next].where.module == module;
		     next++, batch.count++) {
			addresses[batch.count] = pending.items[next].where.address;
			frames[batch.count] = pending.items[next].index;
		}
		if (!hl_starts_with(hl_path_name(path), "libheapline.so")) /* its frames are dropped */
			step(symbolizer, &batch, context);
	}
	free(pending.items);
	free(frames);
	free(addresses);
	free(ids);
	return result;
}

static void remember_batch(struct hl_symbolizer *symbolizer, const struct batch *batch, void *context)
{
	(void)context;
	if (batch->module)
		hl_namer_remember(symbolizer->namer, batch->module, batch->addresses, batch->count);
}

void hl_symbolizer_remember(struct hl_symbolizer *symbolizer, const struct hl_run *run)
{
	for (size_t i = 0; i < run->processes.count; i++) {
		const struct hl_process *process = &run->processes.items[i];
		struct hl_recording recording = { .running_pid = hl_process_running_pid(process) };
		struct hl_error ignored; /* it is reported if the process is loaded */
		if (process->profile.path && !process->pack && !process->importer &&
		    hl_namer_can_remember(symbolizer->namer) &&
		    hl_profile_read_frames(process->profile.path, &recording, &ignored) == 0)
			for_each_batch(symbolizer, &recording, remember_batch, NULL, &ignored);
		hl_recording_free(&recording);
		hl_progress("Keeping names", i, run->processes.count);
	}
	hl_namer_save(symbolizer->namer);
	hl_progress_end();
}

static void collect_batch(struct hl_symbolizer *symbolizer, const struct batch *batch, void *context)
{
	struct hl_name_book *book = context;

	if (!batch->module)
		return;
	struct hl_module_names found =
		hl_namer_look_up(symbolizer->namer, batch->module, batch->addresses, batch->count);
	struct hl_build_names *build = hl_name_book_build(book, found.build->identity);
	for (size_t i = 0; i < batch->count; i++) {
		const struct hl_name *name = hl_names_find(found.build, batch->addresses[i]);
		if (name)
			hl_names_offer(build, found.build, name, HL_TIE_TO_KNOWN);
	}
	if (found.build->suppressions)
		build->suppressions = found.build->suppressions;
	if (found.copy.fault || found.copy.advice)
		*(struct hl_copy_notes *)hl_set_entry(&book->copies, &found.copy.key) = found.copy;
}

int hl_symbolizer_collect(struct hl_symbolizer *symbolizer, const struct hl_recording *recording,
                          struct hl_name_book *book, struct hl_error *error)
{
	int result = for_each_batch(symbolizer, recording, collect_batch, book, error);

	hl_namer_save(symbolizer->namer);
	return result;
}

static void add_to_chain(struct hl_symbolizer *symbolizer, struct chain *chain, struct hl_frame frame)
{
	if (!chain->length++)
		chain->start = (uint32_t)symbolizer->chain_frames.count;
	HL_PUSH(symbolizer->chain_frames, hl_stacks_add_frame(symbolizer->stacks, &frame));
}

static struct chain chain_of_name(struct hl_symbolizer *symbolizer, const struct hl_module_names *found,
                                  const struct hl_name *name, uint64_t address, bool is_hidden)
{
	const char *path = found->build && *found->copy.key.path ? found->copy.key.path : NULL;
	struct chain chain = { 0 };

	if (!name || !found->build) {
		add_to_chain(symbolizer, &chain, (struct hl_frame){ .module = path, .address = address });
		return chain;
	}
	for (size_t i = 0; i < name->length; i++) {
		const struct hl_source_line *line = &hl_name_lines(found->build, name)[i];
		struct hl_frame frame = { .function = line->function,
			                  .file = line->file,
			                  .module = path,
			                  .address = line->file && line->line ? 0 : address,
			                  .line = line->line,
			                  .inlined = i + 1 < name->length };
		if (is_hidden) {
			frame.function =
				hl_hidden_strip_function(&symbolizer->stacks->strings, frame.function);
			frame.file = hl_hidden_strip_source(&symbolizer->stacks->strings, frame.file);
		}
		add_to_chain(symbolizer, &chain, frame);
	}
	return chain;
}

static const char *name_or_null(struct hl_symbolizer *symbolizer, const char *name)
{
	return *name ? hl_intern(&symbolizer->stacks->strings, name) : NULL;
}

static struct hl_frame python_frame(struct hl_symbolizer *symbolizer, const struct hl_recording *recording,
                                    const struct hl_frame_entry *entry)
{
	if (!entry->module)
		return (struct hl_frame){ .function = name_or_null(symbolizer, "(Python interpreter)"),
			                  .priority = HL_PRIORITY_INTERPRETER };
	const struct hl_function *function = &recording->functions.items[entry->module - 1];
	return (struct hl_frame){ .function = name_or_null(symbolizer, function->name),
		                  .file = name_or_null(symbolizer, function->file),
		                  .line = (uint32_t)entry->address,
		                  .priority = hl_python_priority(function->origin) };
}

/* For a frame that is no address. A kind from a later writer is a frame of which nothing is known. */
static struct hl_frame frame_of_kind(struct hl_symbolizer *symbolizer, const struct hl_recording *recording,
                                     const struct hl_frame_entry *entry)
{
	static const enum hl_marker markers[] = {
		[HL_FRAME_CUT] = HL_MARKER_CUT,
		[HL_FRAME_BROKEN] = HL_MARKER_BROKEN,
		[HL_FRAME_UNRECORDED] = HL_MARKER_UNRECORDED,
		[HL_FRAME_INHERITED] = HL_MARKER_INHERITED,
		[HL_FRAME_NO_PYTHON] = HL_MARKER_NO_PYTHON,
		[HL_FRAME_GAP] = HL_MARKER_GAP,
	};

	if (entry->kind == HL_FRAME_PYTHON)
		return python_frame(symbolizer, recording, entry);
	if (entry->kind == HL_FRAME_WORKER)
		return (struct hl_frame){ .function = name_or_null(symbolizer, "(worker thread)") };
	if (entry->kind == HL_FRAME_UNLISTED)
		return (struct hl_frame){ .function = name_or_null(symbolizer, "(unlisted code)"),
			                  .priority = entry->address ? hl_python_priority(entry->address - 1)
			                                             : HL_PRIORITY_NATIVE };
	return (struct hl_frame){ .marker = entry->kind < HL_COUNT_OF(markers) ? markers[entry->kind]
		                                                               : HL_MARKER_NONE };
}

struct naming {
	struct hl_profile_data *data;
	struct chain *chains; /* for each frame of the recording */
	struct hl_set said;   /* interned texts */
	bool is_hidden;
};

/* Whether the text is yet to be added to the data, which then counts as done. */
static bool is_unsaid(struct naming *naming, const char *text)
{
	return text && hl_set_add_new(&naming->said, &text);
}

static void note_unnamed(struct naming *naming, const char *fault, size_t unnamed, size_t count)
{
	if (!unnamed || !is_unsaid(naming, fault))
		return;
	if (unnamed == count)
		hl_string_list_add(&naming->data->caveats, "%s", fault);
	else
		hl_string_list_add(
			&naming->data->caveats,
			"%s Earlier reports named %s of its %s addresses, and the rest are unnamed.", fault,
			hl_count((int64_t)(count - unnamed)).text, hl_count((int64_t)count).text);
}

static void name_batch(struct hl_symbolizer *symbolizer, const struct batch *batch, void *context)
{
	struct naming *naming = context;
	struct hl_module_names found = { 0 };
	size_t unnamed = 0;
	bool advised = false;

	if (batch->module)
		found = hl_namer_look_up(symbolizer->namer, batch->module, batch->addresses, batch->count);
	for (size_t i = 0; i < batch->count; i++) {
		struct address where = { batch->module, batch->addresses[i] };
		const struct hl_name *name = found.build ? hl_names_find(found.build, where.address) : NULL;
		struct known_address *known = hl_set_entry(&symbolizer->addresses, &where);
		if (!known->chain.length || known->is_unnamed == (name != NULL))
			known->chain =
				chain_of_name(symbolizer, &found, name, where.address, naming->is_hidden);
		known->is_unnamed = !name;
		naming->chains[batch->frames[i]] = known->chain;
		unnamed += !name;
		advised |= name && name->advised;
	}
	if (naming->is_hidden) {
		struct hl_strings *strings = &symbolizer->stacks->strings;
		found.copy.fault = hl_hidden_strip_note(strings, found.copy.fault);
		found.copy.advice = hl_hidden_strip_note(strings, found.copy.advice);
	}
	note_unnamed(naming, found.copy.fault, unnamed, batch->count);
	if (advised && is_unsaid(naming, found.copy.advice))
		HL_PUSH(naming->data->advice, { found.copy.key.path, found.copy.advice });
	if (found.build && is_unsaid(naming, found.build->suppressions))
		hl_string_list_add(&naming->data->suppressions, "%s", found.build->suppressions);
}

static int check_size(const struct hl_recording *recording, const struct chain *chains, const char *path,
                      struct hl_error *error)
{
	uint64_t nodes = 0;

	for (size_t i = 0; i < recording->nodes.count; i++)
		nodes += chains[recording->nodes.items[i].frame - 1].length;
	if (nodes > SPARE_NODES + (uint64_t)NODES_PER_NODE * recording->nodes.count)
		return HL_FAIL(error, -EFBIG,
		               "%s has more than %d inlined functions for each frame, which is the limit",
		               path, NODES_PER_NODE);
	return 0;
}

/* A frame of operator new is recorded where libstdc++ is linked statically, or the program has its own. The
 * other is heapline.h's wrapper, which is inlined into the program. */
static bool is_entry_point(const struct hl_stacks *stacks, uint32_t frame)
{
	const char *function = hl_stacks_frame(stacks, frame)->function;

	return function &&
	       (hl_is_operator_new(function) || hl_starts_with(function, "heapline_pool_alloc_if_loaded"));
}

/* The named stack of a recorded node, without those frames. The result is kept in `named`,
 * since any number of cells may share one deep stack. */
static uint32_t site_node(struct hl_stacks *stacks, uint32_t *named, uint32_t recorded)
{
	uint32_t node = named[recorded];

	while (node && is_entry_point(stacks, hl_stacks_node(stacks, node)->frame))
		node = hl_stacks_node(stacks, node)->parent;
	named[recorded] = node;
	return node ? node : hl_stacks_add_marker(stacks, recorded ? HL_MARKER_BROKEN : HL_MARKER_UNRECORDED);
}

/* A frame's bytes go to the outermost function of its address, into which the others are inlined. heapline's
 * own frames have no chain, and are dropped. */
static void name_stack_usage(struct hl_symbolizer *symbolizer, const struct naming *naming,
                             struct hl_thread_stack_usage *usage)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < usage->entry.frame_count; i++) {
		struct chain chain = naming->chains[usage->frames[i].frame - 1];
		if (chain.length)
			usage->frames[kept++] = (struct hl_stack_usage_frame){
				symbolizer->chain_frames.items[chain.start + chain.length - 1],
				usage->frames[i].bytes
			};
	}
	usage->entry.frame_count = kept;
}

/* At start-up, Python's site module runs the lines of .pth files, sitecustomize and usercustomize. */
static bool is_of_site_module(const struct hl_frame *frame)
{
	return frame->priority == HL_PRIORITY_STANDARD && frame->file &&
	       (strcmp(frame->file, "<frozen site>") == 0 ||
	        strcmp(hl_path_name(frame->file), "site.py") == 0);
}

/* Code that the site module runs belongs to the installation and not to the user, wherever its file is. */
static uint32_t as_run_by_site_module(struct hl_stacks *stacks, uint32_t id)
{
	struct hl_frame frame = *hl_stacks_frame(stacks, id);

	if (frame.priority <= HL_PRIORITY_PACKAGE)
		return id;
	frame.priority = frame.priority == HL_PRIORITY_STRING ? HL_PRIORITY_PTH_LINE : HL_PRIORITY_PACKAGE;
	return hl_stacks_add_frame(stacks, &frame);
}

/* The id in `stacks` of each of the recording's groups. To be freed. */
static uint32_t *add_groups(struct hl_stacks *stacks, const struct hl_recording *recording)
{
	uint32_t *ids = hl_alloc(recording->groups.count + 1, sizeof *ids);

	for (size_t i = 0; i < recording->groups.count; i++) {
		const struct hl_recorded_group *recorded = &recording->groups.items[i];
		ids[i + 1] = hl_stacks_add_group(stacks, recorded->group);
		if (!recorded->group.mapping)
			HL_PUSH(recording->data->pool_peaks, { ids[i + 1], recorded->peak_bytes });
	}
	return ids;
}

static void name_site(struct hl_stacks *stacks, uint32_t *named, const uint32_t *groups, enum hl_space space,
                      struct hl_site *site)
{
	site->node = site_node(stacks, named, site->node);
	if (space != HL_SPACE_HEAP && site->scope) {
		site->node = hl_stacks_in_group(stacks, site->node, groups[site->scope]);
		site->scope = 0;
	}
}

static void add_stacks(struct hl_symbolizer *symbolizer, struct hl_recording *recording,
                       const struct naming *naming)
{
	struct hl_stacks *stacks = symbolizer->stacks;
	struct hl_profile_data *data = naming->data;
	uint32_t *named = hl_alloc(recording->nodes.count + 1, sizeof *named);
	bool *is_in_site_module = hl_alloc(recording->nodes.count + 1, sizeof(bool));

	for (size_t i = 0; i < recording->nodes.count; i++) {
		struct chain chain = naming->chains[recording->nodes.items[i].frame - 1];
		uint32_t parent = recording->nodes.items[i].parent, node = named[parent];
		is_in_site_module[i + 1] = is_in_site_module[parent];
		while (chain.length--) {
			uint32_t frame = symbolizer->chain_frames.items[chain.start + chain.length];
			if (is_in_site_module[parent])
				frame = as_run_by_site_module(stacks, frame);
			else if (stacks->has_python)
				is_in_site_module[i + 1] = is_of_site_module(hl_stacks_frame(stacks, frame));
			node = hl_stacks_add_node(stacks, node, frame);
		}
		named[i + 1] = node;
		hl_progress("Building stacks", i, recording->nodes.count);
	}
	free(is_in_site_module);
	uint32_t *groups = add_groups(stacks, recording);
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		for (size_t i = 0; i < recording->sites[space].count; i++) {
			struct hl_site site = recording->sites[space].items[i];
			name_site(stacks, named, groups, space, &site);
			hl_profile_data_add_site(data, space, &site);
		}
	}
	data->history = recording->history;
	recording->history = (struct hl_history){ 0 };
	for (size_t i = 0; i < data->history.changes.count; i++) {
		struct hl_change *change = &data->history.changes.items[i];
		name_site(stacks, named, groups, change->space, &change->site);
	}
	free(groups);
	for (size_t i = 0; i < data->stack_usage.count; i++)
		name_stack_usage(symbolizer, naming, &data->stack_usage.items[i]);
	for (uint32_t id = 0; recording->wants_named_nodes && id <= recording->nodes.count; id++)
		HL_PUSH(data->named_nodes, site_node(stacks, named, id));
	free(named);
}

int hl_symbolize(struct hl_symbolizer *symbolizer, struct hl_recording *recording, const char *path,
                 struct hl_error *error)
{
	struct naming naming = { recording->data, hl_alloc(recording->frames.count, sizeof(struct chain)),
		                 HL_SET(const char *, const char *), recording->is_hidden };

	for (size_t i = 0; i < naming.data->suppressions.count; i++)
		is_unsaid(&naming,
		          hl_intern(&symbolizer->stacks->strings, naming.data->suppressions.items[i]));
	hl_notebooks_name_cells(recording, path);
	for (size_t i = 0; i < recording->frames.count; i++)
		if (recording->frames.items[i].kind > HL_FRAME_INTERRUPTED)
			add_to_chain(symbolizer, &naming.chains[i],
			             frame_of_kind(symbolizer, recording, &recording->frames.items[i]));
	int result = for_each_batch(symbolizer, recording, name_batch, &naming, error);
	/* Save before any output, since a closed pipe, as with head, ends the report. */
	hl_namer_save(symbolizer->namer);
	if (result == 0)
		result = check_size(recording, naming.chains, path, error);
	if (result == 0)
		add_stacks(symbolizer, recording, &naming);
	hl_progress_end();
	hl_set_clear(&naming.said);
	free(naming.chains);
	return result;
}
