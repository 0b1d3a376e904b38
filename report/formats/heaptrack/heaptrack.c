/* Turns what lines.c has parsed into a process and its profile data. */
#include "report/formats/heaptrack/heaptrack.h"

#include "common/run/secrets.h"
#include "report/model/process.h"
#include "report/model/profile/data.h"

#include <string.h>

static bool recognise(const char *start, size_t size)
{
	(void)size;
	for (start += strspn(start, " \t\r\n"); *start == '#'; start += strspn(start, " \t\r\n"))
		start += strcspn(start, "\r\n");
	if (hl_starts_with(start, "v ")) {
		size_t digits = strspn(start + 2, HL_HEAPTRACK_DIGITS);
		return digits >= strlen("10000") && strchr(" \r\n", start[2 + digits]);
	}
	/* Version 0 has no "v" line. It is recognised so that the error can name its version. */
	return (hl_starts_with(start, "X ") || hl_starts_with(start, "x ") || hl_starts_with(start, "s ")) &&
	       strstr(start, "\nt ") && strstr(start, "\n+ ");
}

static void free_data(void *imported)
{
	struct hl_heaptrack *data = imported;

	hl_string_list_free(&data->strings);
	free(data->locations.items);
	free(data->addresses.items);
	free(data->nodes.items);
	free(data->kinds.items);
	hl_event_sums_free(&data->sums);
	free(data->command);
	hl_string_list_free(&data->suppressions);
	free(data);
}

static void name_process(struct hl_process *process, const char *command)
{
	char *path = hl_format("%.*s", (int)strcspn(command, " "), command);

	process->profile.command = hl_copy(command);
	hl_mask_command(process->profile.command);
	process->program = hl_copy(hl_path_name(path));
	free(path);
}

static int read_process(struct hl_stream *stream, struct hl_process *process, struct hl_diagnostics *warnings,
                        struct hl_error *error)
{
	struct hl_heaptrack *data = process->imported = hl_alloc(1, sizeof *data);
	const struct hl_event_sums *sums = &data->sums;
	struct hl_record *record = &process->record;
	int result = hl_heaptrack_parse(stream, data, warnings, error);

	if (result < 0)
		return result;
	if (data->command && *data->command)
		name_process(process, data->command);
	record->elapsed_ns = process->profile.time_ns = sums->time_ns;
	record->allocs = sums->allocs;
	record->frees = sums->frees;
	record->peak_bytes = (uint64_t)sums->peak_bytes;
	record->peak_time_ns = sums->peak_time_ns;
	record->live_bytes = (uint64_t)sums->live_bytes;
	record->complete = data->is_whole;
	process->exit_state = data->is_whole ? HL_EXIT_EXITED : HL_EXIT_UNKNOWN;
	if (sums->peak_rss_bytes) {
		record->vmhwm_bytes = sums->peak_rss_bytes;
		record->vmrss_bytes = sums->rss_bytes;
	}
	return 0;
}

/* The frame of each location. 0 for those in heaptrack's own hooks. */
static uint32_t *name_locations(const struct hl_heaptrack *data, struct hl_stacks *stacks)
{
	const char **strings = hl_alloc(data->strings.count, sizeof *strings);
	uint32_t *frames = hl_alloc(data->locations.count, sizeof *frames);

	for (size_t i = 0; i < data->strings.count; i++)
		strings[i] = hl_intern(&stacks->strings, data->strings.items[i]);
	for (size_t a = 0; a < data->addresses.count; a++) {
		const struct hl_heaptrack_address *address = &data->addresses.items[a];
		const char *module = strings[address->module];
		if (module && hl_starts_with(hl_path_name(module), "libheaptrack_"))
			continue;
		for (uint32_t i = 0; i < address->location_count; i++) {
			const struct hl_heaptrack_location *location =
				&data->locations.items[address->first_location + i];
			uint32_t line = strings[location->file] ? location->line : 0;
			frames[address->first_location + i] = hl_stacks_add_frame(
				stacks, &(struct hl_frame){
						.function = strings[location->function],
						.file = strings[location->file],
						.module = module,
						.address = line ? 0 : address->address,
						.line = line,
						.absolute = !line && address->address,
						.inlined = i + 1 < address->location_count,
					});
		}
	}
	free(strings);
	return frames;
}

/* Drops the frames of operator new from the inner end of a stack. */
static uint32_t caller_of_new(struct hl_stacks *stacks, uint32_t node)
{
	for (; node; node = hl_stacks_node(stacks, node)->parent) {
		const char *function = hl_stacks_innermost(stacks, node)->function;
		if (!function || !hl_is_operator_new(function))
			return node;
	}
	return hl_stacks_add_marker(stacks, HL_MARKER_UNRECORDED);
}

/* The stack of each site, by its id. */
static uint32_t *name_sites(const struct hl_heaptrack *data, struct hl_stacks *stacks)
{
	uint32_t *frames = name_locations(data, stacks), *named = hl_alloc(data->nodes.count, sizeof *named);
	uint32_t *sites = hl_alloc(data->sums.sites.count + 1, sizeof *sites);

	for (size_t id = 0; id < data->nodes.count; id++) {
		const struct hl_heaptrack_node *node = &data->nodes.items[id];
		const struct hl_heaptrack_address *address = &data->addresses.items[node->address];
		named[id] = named[node->parent];
		for (uint32_t i = address->location_count; id && frames[address->first_location] && i--;)
			named[id] =
				hl_stacks_add_node(stacks, named[id], frames[address->first_location + i]);
		if (node->site)
			sites[node->site] = caller_of_new(stacks, named[id]);
	}
	free(named);
	free(frames);
	return sites;
}

static void list_modules(const struct hl_heaptrack *data, struct hl_stacks *stacks,
                         struct hl_profile_data *profile)
{
	bool *is_listed = hl_alloc(data->strings.count, sizeof *is_listed);

	for (size_t i = 0; i < data->addresses.count; i++) {
		uint32_t module = data->addresses.items[i].module;
		if (data->strings.items[module] && !is_listed[module])
			HL_PUSH(profile->builds,
			        { .module = hl_intern(&stacks->strings, data->strings.items[module]) });
		is_listed[module] = true;
	}
	free(is_listed);
}

static void load(const struct hl_process *process, struct hl_profile_data *profile,
                 struct hl_import_wishes wishes, struct hl_stacks *stacks)
{
	const struct hl_heaptrack *data = process->imported;
	const struct hl_event_sums *sums = &data->sums;
	uint32_t *nodes = name_sites(data, stacks);

	for (uint32_t site = 1; site <= sums->sites.count; site++) {
		struct hl_costs costs = hl_event_sums_costs(sums, site);
		if (!hl_costs_are_zero(&costs))
			hl_sites_add(profile->tables[HL_SPACE_HEAP], nodes[site], &costs);
	}
	list_modules(data, stacks, profile);
	if (wishes.history)
		profile->history = hl_event_sums_history(sums, nodes);
	for (size_t i = 0; i < sums->points.count; i++)
		HL_PUSH(profile->timeline, sums->points.items[i]);
	profile->histograms.lacks_sizes = false;
	for (size_t i = 0; i < data->kinds.count; i++)
		profile->histograms.sizes[hl_size_bucket((uint64_t)data->kinds.items[i].size)] +=
			data->kinds.items[i].allocs;
	hl_string_list_add_all(&profile->suppressions, &data->suppressions);
	if (data->was_attached)
		hl_string_list_add(&profile->caveats,
		                   "heaptrack attached to a running process. What was allocated "
		                   "before is in no figure.");
	free(nodes);
}

const struct hl_importer hl_heaptrack_importer = {
	.name = "heaptrack data",
	.lacks = "heaptrack's bytes are those requested, not the usable ones. Its RSS is sampled, its "
		 "addresses are not offsets in a binary, and it has no pid, host, threads, tags, reallocs or "
		 "mappings.",
	.has = HL_HAS_CLOCK | HL_HAS_STACKS,
	.costs = HL_COST_BIT(HL_COST_ALLOCS) | HL_COST_BIT(HL_COST_ALLOCATED_BYTES) |
	         HL_COST_BIT(HL_COST_REQUESTED_BYTES) | HL_COST_BIT(HL_COST_TEMPORARY) |
	         HL_COST_BIT(HL_COST_HELD_BYTES) | HL_COST_BIT(HL_COST_HELD_BLOCKS) |
	         HL_COST_BIT(HL_COST_LIVE_BLOCKS) | HL_COST_BIT(HL_COST_LIVE_BYTES),
	.recognise = recognise,
	.read = read_process,
	.load = load,
	.free = free_data,
};
