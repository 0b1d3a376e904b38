#include "report/model/footprint.h"

#include <sys/param.h>

const struct hl_part_row hl_part_rows[HL_PART_COUNT] = {
	[HL_PART_HEAP] = { "heap_bytes", "heap blocks", "Heap blocks", true },
	[HL_PART_ESTIMATED] = { "estimated_bytes", "estimated pages", "Estimated pages", true },
	[HL_PART_SPARE] = { "spare_bytes", "allocator's spare room", "The allocator's spare room", true },
	[HL_PART_HEADERS] = { "header_bytes", "block headers", "Block headers", true },
	[HL_PART_INHERITED] = { "inherited_bytes", "inherited", "Inherited at fork", false },
	[HL_PART_STATIC] = { "static_bytes", "stacks and globals", "Stacks and globals", false },
	[HL_PART_UNEXPLAINED] = { "unexplained_bytes", "unexplained", "Unexplained", false },
};

static void move(struct hl_footprint *footprint, enum hl_part from, enum hl_part to, int64_t wanted)
{
	int64_t bytes = MIN(MAX(wanted, 0), footprint->parts[from]);

	footprint->parts[from] -= bytes;
	footprint->parts[to] += bytes;
}

static void move_sites_without_lines(struct hl_footprint *footprint, enum hl_part from,
                                     const struct hl_site_table *table, const struct hl_stacks *stacks)
{
	for (size_t i = 0; table && i < table->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(table, i);
		enum hl_marker marker =
			site->node ? hl_stacks_innermost(stacks, site->node)->marker : HL_MARKER_UNRECORDED;
		if (marker == HL_MARKER_INHERITED || marker == HL_MARKER_UNRECORDED)
			move(footprint, from,
			     marker == HL_MARKER_INHERITED ? HL_PART_INHERITED : HL_PART_UNEXPLAINED,
			     site->costs.of[HL_COST_RESIDENT_BYTES]);
	}
}

/* The library keeps only the last and the highest figure of unseen memory. For an earlier sample the highest
 * stands in, less what the mappings may have held at another time. */
static void move_unseen(struct hl_footprint *footprint, const struct hl_process *process,
                        const struct hl_profile_data *data)
{
	const struct hl_residency *sample = &data->residency[HL_RESIDENCY_HIGHEST];
	const struct hl_profile_info *info = &process->profile;
	bool is_latest = sample->time_ns == data->residency[HL_RESIDENCY_LATEST].time_ns;
	int64_t unseen =
		(int64_t)(is_latest ? info->rss_check.last_unseen_kib : info->rss_check.most_unseen_kib) *
		1024;
	int64_t mapped = (int64_t)sample->mapped_bytes, other = (int64_t)sample->other_bytes;
	int64_t elsewhere = unseen - MAX(mapped, is_latest ? 0 : info->pages_peak_bytes);

	/* Mappings that are not unseen are stacks. */
	move(footprint, HL_PART_STATIC, HL_PART_UNEXPLAINED,
	     MIN(unseen, mapped) - footprint->parts[HL_PART_ESTIMATED]);
	move(footprint, HL_PART_STATIC, HL_PART_UNEXPLAINED,
	     sample->flags & HL_RESIDENCY_GAPS ? other : MIN(elsewhere, other));
	/* Blocks that passed no hook look like the allocator's free space. */
	if (elsewhere > other && (is_latest || !(info->flags & HL_FLAG_UNSEEN_ESTIMATED)))
		move(footprint, HL_PART_SPARE, HL_PART_UNEXPLAINED, elsewhere - other);
}

struct hl_footprint hl_footprint_of(const struct hl_process *process, const struct hl_profile_data *data,
                                    const struct hl_stacks *stacks)
{
	const struct hl_residency *sample = &data->residency[HL_RESIDENCY_HIGHEST];
	const struct hl_site_table *pages = data->tables[HL_SPACE_PAGES];
	struct hl_footprint footprint = {
		.parts = { [HL_PART_HEAP] = (int64_t)sample->in_use_bytes,
		           [HL_PART_SPARE] = (int64_t)sample->kept_bytes,
		           [HL_PART_HEADERS] = (int64_t)sample->header_bytes,
		           [HL_PART_STATIC] = (int64_t)(sample->mapped_bytes + sample->other_bytes) },
		.shared_bytes = (int64_t)sample->shared_bytes,
	};

	for (int part = 0; part < HL_PART_COUNT; part++)
		footprint.private_bytes += footprint.parts[part];
	if (pages)
		move(&footprint, HL_PART_STATIC, HL_PART_ESTIMATED, pages->total.of[HL_COST_RESIDENT_BYTES]);
	move_unseen(&footprint, process, data);
	move_sites_without_lines(&footprint, HL_PART_HEAP, data->tables[HL_SPACE_HEAP], stacks);
	move_sites_without_lines(&footprint, HL_PART_ESTIMATED, pages, stacks);
	return footprint;
}

void hl_footprint_add(struct hl_footprint *sum, const struct hl_footprint *footprint)
{
	for (int part = 0; part < HL_PART_COUNT; part++) {
		if (part == HL_PART_INHERITED)
			continue;
		sum->parts[part] = hl_sum(sum->parts[part], footprint->parts[part]);
		sum->private_bytes = hl_sum(sum->private_bytes, footprint->parts[part]);
	}
	sum->shared_bytes = hl_sum(sum->shared_bytes, footprint->shared_bytes);
}

int64_t hl_footprint_explained(const struct hl_footprint *footprint)
{
	int64_t bytes = 0;

	for (int part = 0; part < HL_PART_COUNT; part++)
		if (hl_part_rows[part].is_explained)
			bytes = hl_sum(bytes, footprint->parts[part]);
	return bytes;
}

bool hl_footprint_is_noteworthy(const struct hl_footprint *footprint)
{
	int64_t heap = hl_sum(footprint->parts[HL_PART_HEAP], footprint->parts[HL_PART_INHERITED]);

	return hl_matters_beside_heap(footprint->private_bytes - heap, heap);
}

int64_t hl_process_pages(const struct hl_process *process)
{
	int64_t pages = process->profile.pages_peak_bytes;

	return hl_matters_beside_heap(pages, (int64_t)process->record.peak_bytes) ? pages : 0;
}

int64_t hl_process_weight(const struct hl_process *process)
{
	return hl_sum((int64_t)process->record.peak_bytes, hl_process_pages(process));
}
