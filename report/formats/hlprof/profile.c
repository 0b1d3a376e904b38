#include "report/formats/hlprof/profile.h"

#include "report/formats/hlprof/frames.h"
#include "report/formats/hlprof/moments.h"
#include "report/formats/hlprof/profile_facts.h"
#include "report/formats/hlprof/residency.h"
#include "report/formats/hlprof/stack_usage.h"
#include "report/formats/hlprof/threads.h"
#include "report/model/profile/loops.h"
#include "report/util/figures.h"

#include <string.h>
#include <sys/param.h>

bool hl_profile_recognise(const char *content, size_t size)
{
	return size > 1 && memcmp(content, HL_PROFILE_MAGIC, MIN(size, (size_t)HL_PROFILE_MAGIC_SIZE)) == 0;
}

/* The order matters while the process runs: whatever an entry refers to was written before it. */
static int read_tables(struct hl_profile_reader *reader, const struct hl_recording *recording)
{
	const struct {
		enum hl_chunk_type type;
		size_t entry_size;
		struct hl_table *table;
	} order[] = {
		{ HL_CHUNK_SIZES, sizeof(uint64_t), &reader->sizes },
		{ HL_CHUNK_REALLOCS, sizeof(uint64_t), &reader->reallocs },
		{ HL_CHUNK_TIMELINE, sizeof(struct hl_point), &reader->timeline },
		{ HL_CHUNK_RESIDENCY, sizeof(struct hl_residency), &reader->residency },
		{ HL_CHUNK_STACK_USAGE, sizeof(struct hl_stack_usage_entry), &reader->stack_usage },
		{ HL_CHUNK_STACK_USAGE_FRAMES, sizeof(struct hl_stack_usage_frame),
		  &reader->stack_usage_frames },
		{ HL_CHUNK_NODES, sizeof(struct hl_node_entry), &reader->nodes },
		{ HL_CHUNK_FRAMES, sizeof(struct hl_frame_entry), &reader->frames },
		{ HL_CHUNK_FUNCTIONS, sizeof(struct hl_function_entry), &reader->functions },
		{ HL_CHUNK_MODULES, sizeof(struct hl_module_entry), &reader->modules },
		{ HL_CHUNK_STRINGS, 1, &reader->strings },
	};
	int result = recording ? hl_dumps_read(&reader->file, &reader->dumps) : 0;

	if (result == 0 && !recording)
		result = hl_chunks_read(&reader->file, HL_CHUNK_CHILDREN, sizeof(struct hl_child_entry),
		                        &reader->children);
	if (result == 0 && recording && recording->wants_history)
		result = hl_moments_read(&reader->file, &reader->moments);
	for (int space = recording ? HL_SPACE_COUNT - 1 : HL_SPACE_HEAP; result == 0 && space >= 0; space--)
		result = hl_cells_read(&reader->file, space, &reader->cells[space]);
	if (result == 0 && recording && recording->wants_threads)
		result = hl_threads_read(&reader->file, &reader->threads);
	for (size_t i = 0; result == 0 && i < HL_COUNT_OF(order); i++)
		if (recording || order[i].type == HL_CHUNK_STRINGS || order[i].type == HL_CHUNK_RESIDENCY)
			result = hl_chunks_read(&reader->file, order[i].type, order[i].entry_size,
			                        order[i].table);
	return result;
}

static int check_nodes(const struct hl_profile_reader *reader)
{
	const struct hl_node_entry *nodes = reader->nodes.entries;
	int result = 0;

	if (!hl_table_is_dense(&reader->nodes))
		return hl_chunks_damaged(&reader->file, "part of a table is missing");
	uint16_t *depths = hl_alloc(reader->nodes.count + 1, sizeof *depths);
	for (size_t id = 1; result == 0 && id <= reader->nodes.count; id++) {
		const struct hl_node_entry *node = &nodes[id - 1];
		if (node->parent >= id || !node->frame || node->frame > reader->frames.count)
			result = hl_chunks_damaged(&reader->file, "a stack has a frame that does not exist");
		else if (depths[node->parent] == HL_STACK_DEPTH_LIMIT)
			result = HL_FAIL(reader->file.error, -EFBIG,
			                 "%s has a stack of more than %d frames, which is the limit",
			                 reader->file.path, HL_STACK_DEPTH_LIMIT);
		else
			depths[id] = (uint16_t)(depths[node->parent] + 1);
	}
	free(depths);
	return result;
}

static int take_sites(const struct hl_profile_reader *reader, const struct hl_cells *cells,
                      struct hl_site_list *sites)
{
	for (size_t i = 0; i < cells->table.count; i++) {
		struct hl_site site = hl_cells_site(cells, i);
		if (site.node > reader->nodes.count)
			return hl_chunks_damaged(&reader->file, "a cell has a stack that does not exist");
		if (!hl_costs_are_zero(&site.costs))
			HL_PUSH(*sites, site);
	}
	return 0;
}

static int take_recording(struct hl_profile_reader *reader, struct hl_recording *recording)
{
	int result = check_nodes(reader);

	if (result == 0)
		result = hl_frames_take(&reader->file, &reader->frames, &reader->modules, &reader->strings,
		                        recording);
	if (result == 0)
		result = hl_functions_take(&reader->file, &reader->functions, &reader->strings, recording);
	for (int space = 0; result == 0 && space < HL_SPACE_COUNT; space++)
		result = take_sites(reader, &reader->cells[space], &recording->sites[space]);
	if (result == 0 && recording->wants_history)
		result = hl_moments_decode(&reader->file, &reader->moments, reader->cells,
		                           &recording->history);
	if (result < 0)
		return result;
	recording->nodes.items = reader->nodes.entries;
	recording->nodes.count = recording->nodes.capacity = reader->nodes.count;
	reader->nodes.entries = NULL;
	return 0;
}

static void take_timeline(const struct hl_profile_reader *reader, struct hl_profile_data *data)
{
	const struct hl_point *points = reader->timeline.entries;

	for (size_t i = 0; i < reader->timeline.count; i++) {
		size_t kept = data->timeline.count;
		if (!kept || points[i].time_ns > data->timeline.items[kept - 1].time_ns)
			HL_PUSH(data->timeline, points[i]);
	}
}

static void add_counters(int64_t *sums, size_t count, const struct hl_table *table)
{
	const int64_t *calls = table->entries;

	for (size_t i = 0; i < table->spans.count; i++) {
		const struct hl_span *span = &table->spans.items[i];
		for (size_t n = 0, id = span->first_id; n < span->count && id < count; n++, id++)
			sums[id] = hl_sum(sums[id], MAX(calls[span->index + n], 0));
	}
}

static void take_histograms(const struct hl_profile_reader *reader, struct hl_profile_data *data)
{
	struct hl_histograms *histograms = &data->histograms;

	add_counters(histograms->sizes, HL_SIZE_BUCKETS, &reader->sizes);
	if (reader->reallocs.count)
		add_counters(hl_histograms_reallocs(histograms), HL_REALLOC_JUMPS, &reader->reallocs);
	/* A profile without settings is from before they, and reallocs, were recorded. */
	if (reader->cells[HL_SPACE_HEAP].header.settings) {
		histograms->lacks_sizes = !hl_recorded_value(&data->settings, HL_OPT_DISTR_ALLOC_SIZE);
		histograms->lacks_reallocs = !hl_recorded_value(&data->settings, HL_OPT_DISTR_REALLOC_JUMP);
	} else {
		histograms->lacks_sizes =
			!reader->sizes.count && reader->cells[HL_SPACE_HEAP].total.of[HL_COST_ALLOCS];
		histograms->lacks_reallocs = !reader->reallocs.count;
	}
}

static int take_threads(struct hl_profile_reader *reader, struct hl_profile_data *data)
{
	struct hl_cells *heap = &reader->cells[HL_SPACE_HEAP];

	data->threading = hl_threading_new();
	heap->scopes = hl_alloc(heap->table.count, sizeof *heap->scopes);
	return hl_threads_take(&reader->file, &reader->threads, &reader->strings, &heap->table,
	                       data->threading, heap->scopes);
}

static void take_python(const struct hl_profile_header *header, struct hl_profile_data *data)
{
	char sentence[200];
	struct hl_strbuf text = HL_TEXT(sentence);

	data->python.version = header->python_version;
	data->python.is_read = header->python_version && (header->python_trouble == HL_PYTHON_FINE ||
	                                                  header->python_trouble > HL_PYTHON_NO_SYMBOLS);
	if (header->python_trouble == HL_PYTHON_FINE)
		return;
	hl_python_describe(&text, header->python_version, header->python_trouble);
	hl_string_list_add(&data->caveats, "%s.", sentence);
}

static void take_extras(struct hl_profile_reader *reader, struct hl_profile_data *data)
{
	const struct hl_cells *heap = &reader->cells[HL_SPACE_HEAP];
	const struct hl_profile_header *header = &heap->header;

	hl_recorded_parse(&data->settings, hl_profile_string(reader, header->settings));
	data->tables[HL_SPACE_HEAP]->is_sampled = hl_cells_are_sampled(heap);
	data->tables[HL_SPACE_HEAP]->exact = heap->total;
	take_python(header, data);
	take_timeline(reader, data);
	take_histograms(reader, data);
	for (size_t i = 0; i < heap->table.spans.count; i++)
		data->thread_entries = MAX(data->thread_entries, heap->table.spans.items[i].thread);
	hl_residency_pick(&reader->residency, data->residency);
	if (header->suppressions)
		hl_string_list_add(&data->suppressions, "%s",
		                   hl_profile_string(reader, header->suppressions));
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++) {
		if (header->flags & hl_space_layouts[space].recorded_flag || reader->cells[space].table.count)
			data->tables[space] = hl_sites_new(space);
		if (reader->cells[space].peak_moved)
			hl_string_list_add(
				&data->caveats,
				"The %s grew while the profile was read, so their peak is approximate.",
				hl_space_rows[space].noun);
	}
}

static int take_data(struct hl_profile_reader *reader, struct hl_recording *recording)
{
	struct hl_profile_data *data = recording->data = hl_profile_data_new();

	take_extras(reader, data);
	int result = recording->wants_threads ? take_threads(reader, data) : 0;
	if (result == 0)
		result = take_recording(reader, recording);
	if (result < 0)
		return result;
	recording->is_hidden = hl_recorded_value(&data->settings, HL_OPT_INFO_HIDDEN);
	if (hl_recorded_value(&data->settings, HL_OPT_OUTPUT_LOOP_SUPPRESS))
		hl_loops_fold(recording);
	if (data->threading)
		hl_stack_usage_take(&reader->stack_usage, &reader->stack_usage_frames,
		                    recording->frames.count, data->threading, &data->stack_usage);
	return hl_dumps_take(&reader->file, &reader->dumps, &reader->strings, &data->dumps);
}

static int read_all(struct hl_profile_reader *reader, struct hl_process *process,
                    struct hl_recording *recording)
{
	int result = read_tables(reader, recording);

	if (result < 0)
		return result;
	process->exit_state = hl_profile_find_exit_state(reader);
	/* It may have exited in order between the reading and the look at /proc. */
	if (process->exit_state == HL_EXIT_KILLED && hl_chunks_refresh(&reader->file) == 0 &&
	    reader->file.header.state != HL_STATE_STARTED) {
		result = read_tables(reader, recording);
		process->exit_state = hl_profile_find_exit_state(reader);
	}
	if (result == 0)
		result = hl_profile_take_facts(reader, process);
	if (result == 0 && recording)
		result = take_data(reader, recording);
	if (result == 0 && reader->bad_string)
		result = hl_chunks_damaged(&reader->file, "a name is missing");
	return result;
}

static void close_reader(struct hl_profile_reader *reader)
{
	hl_chunks_close(&reader->file);
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		hl_table_free(&reader->cells[space].table);
	hl_moments_free(&reader->moments);
	hl_table_free(&reader->residency);
	hl_table_free(&reader->nodes);
	hl_table_free(&reader->frames);
	hl_table_free(&reader->functions);
	hl_table_free(&reader->modules);
	hl_table_free(&reader->strings);
	hl_table_free(&reader->sizes);
	hl_table_free(&reader->reallocs);
	hl_dump_tables_free(&reader->dumps);
	hl_table_free(&reader->children);
	hl_table_free(&reader->stack_usage);
	hl_table_free(&reader->stack_usage_frames);
	hl_threads_free(&reader->threads);
	free(reader->cells[HL_SPACE_HEAP].scopes);
	hl_table_free(&reader->timeline);
}

int hl_profile_read_image(const char *path, const struct hl_bytes *image, enum hl_exit_state unfinished,
                          struct hl_process *process, struct hl_recording *recording, struct hl_error *error)
{
	struct hl_profile_reader reader = { .unfinished = unfinished };
	int result = hl_chunks_open(&reader.file, path, image, error);

	*process = (struct hl_process){ 0 };
	if (result == 0)
		result = read_all(&reader, process, recording);
	close_reader(&reader);
	if (result < 0) {
		hl_process_free(process);
		if (recording)
			hl_recording_free(recording);
	}
	return result;
}

int hl_profile_read(const char *path, struct hl_process *process, struct hl_recording *recording,
                    struct hl_error *error)
{
	return hl_profile_read_image(path, NULL, HL_EXIT_UNKNOWN, process, recording, error);
}

static struct hl_record newest_figures(const struct hl_record *record, const struct hl_process *profiled)
{
	const struct hl_record *profile = &profiled->record;
	struct hl_record newest = *profile;

	if (profiled->profile.stale) {
		const struct hl_record *higher = record->peak_bytes > profile->peak_bytes ? record : profile;
		if (record->complete || record->allocs + record->frees > profile->allocs + profile->frees)
			newest = *record;
		newest.peak_bytes = higher->peak_bytes;
		newest.peak_time_ns = higher->peak_time_ns;
	}
	/* A call that another thread had begun when the process exited may be in the profile alone. */
	if (record->complete && profile->complete && profiled->profile.flags & HL_FLAG_THREADS) {
		newest.allocs = record->allocs;
		newest.frees = record->frees;
		newest.live_bytes = record->live_bytes;
	}
	if (profiled->exit_state != HL_EXIT_EXITED) {
		newest.elapsed_ns = MAX(newest.elapsed_ns, record->elapsed_ns);
		newest.vmhwm_bytes = MAX(profile->vmhwm_bytes, record->vmhwm_bytes);
	}
	if (newest.vmhwm_bytes < 0)
		newest.vmhwm_bytes = record->vmhwm_bytes;
	if (newest.vmrss_bytes < 0)
		newest.vmrss_bytes = record->vmrss_bytes;
	newest.complete = profile->complete || (record->complete && profiled->exit_state != HL_EXIT_RUNNING);
	return newest;
}

void hl_profile_apply(struct hl_process *process, struct hl_process *profiled)
{
	struct hl_process old = *process;

	/* A mapped profile falls behind too, when its disk is full. */
	profiled->profile.stale |= profiled->exit_state != HL_EXIT_RUNNING && !profiled->record.complete &&
	                           profiled->record.allocs < old.record.allocs;
	if (!process->pack) { /* else this was done when it was packed */
		process->record = newest_figures(&old.record, profiled);
		process->exit_state =
			old.exit_state == HL_EXIT_REPLACED ? old.exit_state : profiled->exit_state;
		if (process->record.complete && process->exit_state != HL_EXIT_REPLACED)
			process->exit_state = HL_EXIT_EXITED;
		if (!old.exit.has_status && !old.exit.signal && profiled->exit.has_status)
			process->exit = profiled->exit;
	}
	process->profile = profiled->profile;
	process->program = profiled->program;
	process->children = profiled->children;
	*profiled = (struct hl_process){ .profile = old.profile,
		                         .program = old.program,

		                         .children = old.children };
	hl_process_free(profiled);
}
