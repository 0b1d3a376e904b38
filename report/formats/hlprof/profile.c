#include "report/formats/hlprof/profile.h"

#include "report/formats/hlprof/reader.h"

#include <string.h>
#include <sys/param.h>

bool hl_profile_recognise(const char *content, size_t size)
{
	return size > 1 && memcmp(content, HL_PROFILE_MAGIC, MIN(size, (size_t)HL_PROFILE_MAGIC_SIZE)) == 0;
}

/* The order matters while the process runs: whatever an entry refers to was written before it, so a table is
 * read before those that it refers to. Without a recording, only what hl_process_decode needs is read. */
static int read_tables(struct hl_profile_reader *reader, const struct hl_recording *recording)
{
	bool all = recording, threads = recording && recording->wants_threads;
	const struct {
		enum hl_chunk_type type;
		bool is_wanted;
	} after_cells[] = {
		{ HL_CHUNK_GROUPINGS, all },    { HL_CHUNK_POOL_NAMES, all },
		{ HL_CHUNK_TAGGINGS, threads }, { HL_CHUNK_TAGS, threads },
		{ HL_CHUNK_THREADS, threads },  { HL_CHUNK_SIZES, all },
		{ HL_CHUNK_REALLOCS, all },     { HL_CHUNK_TIMELINE, all },
		{ HL_CHUNK_ALLOCATORS, all },   { HL_CHUNK_RESIDENCY, !all },
		{ HL_CHUNK_STACK_USAGE, all },  { HL_CHUNK_STACK_USAGE_FRAMES, all },
		{ HL_CHUNK_NODES, all },        { HL_CHUNK_FRAMES, all },
		{ HL_CHUNK_FUNCTIONS, all },    { HL_CHUNK_MODULES, all },
		{ HL_CHUNK_STRINGS, true },
	};
	int result = hl_chunks_read(&reader->file, all ? HL_CHUNK_DUMPS : HL_CHUNK_CHILDREN);

	if (result == 0 && all)
		result = hl_chunks_read(&reader->file, HL_CHUNK_DUMP_SLOTS);
	if (result == 0 && all)
		result = hl_residency_read(reader);
	if (result == 0 && all && recording->wants_history)
		result = hl_moments_read(reader);
	for (int space = all ? HL_SPACE_COUNT - 1 : HL_SPACE_HEAP; result == 0 && space >= 0; space--)
		result = hl_cells_read(&reader->file, space, &reader->cells[space]);
	for (size_t i = 0; result == 0 && i < HL_COUNT_OF(after_cells); i++)
		if (after_cells[i].is_wanted)
			result = hl_chunks_read(&reader->file, after_cells[i].type);
	return result;
}

static void decode_timeline(const struct hl_entry_table *timeline, struct hl_profile_data *data)
{
	const struct hl_point *points = timeline->entries;

	for (size_t i = 0; i < timeline->count; i++) {
		size_t kept = data->timeline.count;
		if (!kept || points[i].time_ns > data->timeline.items[kept - 1].time_ns)
			HL_PUSH(data->timeline, points[i]);
	}
}

static void add_counters(int64_t *sums, size_t count, const struct hl_entry_table *table)
{
	const int64_t *calls = table->entries;

	for (size_t i = 0; i < table->ranges.count; i++) {
		const struct hl_id_range *range = &table->ranges.items[i];
		for (size_t n = 0, id = range->first_id; n < range->count && id < count; n++, id++)
			sums[id] = hl_sum(sums[id], MAX(calls[range->index + n], 0));
	}
}

static void decode_histograms(const struct hl_profile_reader *reader, struct hl_profile_data *data)
{
	const struct hl_entry_table *sizes = &reader->file.tables[HL_CHUNK_SIZES],
				    *reallocs = &reader->file.tables[HL_CHUNK_REALLOCS];
	struct hl_histograms *histograms = &data->histograms;

	add_counters(histograms->sizes, HL_SIZE_BUCKETS, sizes);
	if (reallocs->count)
		add_counters(hl_histograms_reallocs(histograms), HL_REALLOC_JUMPS, reallocs);
	/* The library that wrote a profile without settings recorded no reallocs either. */
	if (reader->cells[HL_SPACE_HEAP].header.settings) {
		histograms->lacks_sizes = !hl_recorded_value(&data->settings, HL_OPT_DISTR_ALLOC_SIZE);
		histograms->lacks_reallocs = !hl_recorded_value(&data->settings, HL_OPT_DISTR_REALLOC_JUMP);
	} else {
		histograms->lacks_sizes =
			!sizes->count && reader->cells[HL_SPACE_HEAP].total.of[HL_COST_ALLOCS];
		histograms->lacks_reallocs = !reallocs->count;
	}
}

static void decode_python(const struct hl_profile_header *header, struct hl_profile_data *data)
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

/* A cell from an earlier release ends before the counters that were added since. */
static struct hl_site_table *mark_missing_counters(struct hl_site_table *table, const struct hl_cells *cells)
{
	for (int cost = 0; cells->table->count && cost < HL_COST_COUNT; cost++)
		if (hl_cost_rows[cost].offset_in_cell >= cells->table->stored_size)
			table->unknown |= HL_COST_BIT(cost);
	return table;
}

static void decode_all_but_stacks(struct hl_profile_reader *reader, struct hl_profile_data *data)
{
	const struct hl_cells *heap = &reader->cells[HL_SPACE_HEAP];
	const struct hl_profile_header *header = &heap->header;

	hl_recorded_parse(&data->settings, hl_profile_string(reader, header->settings));
	mark_missing_counters(data->tables[HL_SPACE_HEAP], heap);
	data->tables[HL_SPACE_HEAP]->is_sampled = header->flags & HL_FLAG_SAMPLED;
	data->tables[HL_SPACE_HEAP]->exact = heap->total;
	decode_python(header, data);
	hl_allocators_decode(&reader->file, data);
	decode_timeline(&reader->file.tables[HL_CHUNK_TIMELINE], data);
	decode_histograms(reader, data);
	for (size_t i = 0; i < heap->table->ranges.count; i++)
		data->thread_entries = MAX(data->thread_entries, heap->table->ranges.items[i].thread);
	if (header->suppressions)
		hl_string_list_add(&data->suppressions, "%s",
		                   hl_profile_string(reader, header->suppressions));
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++) {
		if (header->flags & hl_space_layouts[space].recorded_flag ||
		    reader->cells[space].table->count)
			data->tables[space] =
				mark_missing_counters(hl_sites_new(space), &reader->cells[space]);
		if (reader->cells[space].peak_moved)
			hl_string_list_add(
				&data->caveats,
				"The %s grew while the profile was read, so their peak is approximate.",
				hl_space_rows[space].noun);
	}
}

static int decode_data(struct hl_profile_reader *reader, struct hl_recording *recording)
{
	struct hl_profile_data *data = recording->data = hl_profile_data_new();

	decode_all_but_stacks(reader, data);
	data->threading = recording->wants_threads ? hl_threading_new() : NULL;
	int result = hl_residency_decode(reader, data);
	if (result == 0 && data->threading)
		result = hl_threads_decode(reader, data->threading);
	if (result == 0)
		result = hl_groups_decode(reader, recording);
	if (result == 0)
		result = hl_stacks_decode(reader, recording);
	if (result < 0)
		return result;
	recording->is_hidden = hl_recorded_value(&data->settings, HL_OPT_INFO_HIDDEN);
	if (data->threading)
		hl_stack_usage_decode(&reader->file, recording->frames.count, data);
	return hl_dumps_decode(&reader->file, &data->dumps);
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
		result = hl_process_decode(reader, process);
	if (result == 0 && recording)
		result = decode_data(reader, recording);
	if (result == 0 && reader->bad_string)
		result = hl_chunks_damaged(&reader->file, "a name is missing");
	return result;
}

int hl_profile_read_image(const char *path, const struct hl_bytes *image, enum hl_exit_state unfinished,
                          struct hl_process *process, struct hl_recording *recording, struct hl_error *error)
{
	struct hl_profile_reader reader = { .unfinished = unfinished };
	int result = hl_chunks_open(&reader.file, path, image, error);

	*process = (struct hl_process){ 0 };
	if (result == 0)
		result = read_all(&reader, process, recording);
	hl_chunks_close(&reader.file);
	free(reader.rss_rows.items);
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		free(reader.cells[space].scopes);
		free(reader.cells[space].at_rss);
	}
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
