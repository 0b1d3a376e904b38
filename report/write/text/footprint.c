/* The lines among the totals that tell of memory other than the heap's blocks, where there is much. */
#include "report/write/text/text.h"

#include "report/analyse/view/combined.h"
#include "report/write/residency_rows.h"

/* The largest part comes first, and those under 1% are left out. */
static void write_division(struct hl_printer *out, const struct hl_view *view)
{
	struct hl_footprint left = view->footprint;

	hl_print_draft(out, "%s at the highest RSS", hl_size(left.private_bytes).text);
	for (int written = 0; written < HL_PART_COUNT; written++) {
		int largest = 0;
		for (int part = 0; part < HL_PART_COUNT; part++)
			largest = left.parts[part] > left.parts[largest] ? part : largest;
		if (left.parts[largest] < left.private_bytes / 100)
			break;
		hl_print_draft(out, "%s %s %s", written ? "," : ":", hl_size(left.parts[largest]).text,
		               hl_part_rows[largest].words);
		left.parts[largest] = 0;
	}
	hl_print_wrap_draft(out, "Private memory", HL_PLAIN);
}

/* For a heap that has shrunk since the highest RSS while the process has not. Nearly all programs leave spare
 * room as they exit, so there it counts only if they gave next to nothing back. */
static void write_late_spare_room(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_residency *highest = &view->data->residency[HL_RESIDENCY_HIGHEST],
				  *latest = &view->data->residency[HL_RESIDENCY_LATEST];
	int64_t spare = (int64_t)latest->kept_bytes;

	if (latest->kept_bytes < latest->rss_bytes / 2 || highest->kept_bytes > latest->kept_bytes / 2 ||
	    !hl_matters_beside_heap(spare, view->footprint.private_bytes) ||
	    (view->end == HL_END_EXITED && latest->rss_bytes < highest->rss_bytes - highest->rss_bytes / 10))
		return;
	hl_print_label(out, "Spare room");
	hl_print_wrap(out, HL_PLAIN, "%s %s: freed, but kept by the allocator", hl_size(spare).text,
	              hl_residency_when(view, latest).text);
}

static void write_shared(struct hl_printer *out, const struct hl_view *view)
{
	struct hl_site_table *shared = hl_sites_new(HL_SPACE_MAPPINGS);

	hl_print_label(out, "Shared memory");
	hl_print_wrap(out, HL_PLAIN, "%s resident at the highest RSS",
	              hl_size(view->footprint.shared_bytes).text);
	hl_combined_add_shared(shared, view);
	hl_text_write_top_holder(out, view, shared);
	hl_sites_free(shared);
}

void hl_text_write_top_holder(struct hl_printer *out, const struct hl_view *view,
                              const struct hl_site_table *table)
{
	struct hl_blame *blame = hl_blame_new(out->stacks, table);
	struct hl_ranking ranking;

	hl_blame_rank(blame, &(struct hl_query){ .cost = HL_COST_HELD_BYTES, .rows = 1 }, &ranking);
	if (ranking.count) {
		hl_print_label(out, hl_view_is_filtered(view) ? "  top match" : "  top holder");
		hl_print_put(out, HL_ACCENT, "%s%s", hl_size(ranking.rows[0].value).text,
		             hl_words_estimated(table->is_sampled || ranking.rows[0].estimated));
		hl_text_write_frame(out, &ranking.rows[0].frame);
	}
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
}

void hl_text_write_footprint(struct hl_printer *out, const struct hl_view *view)
{
	if (hl_footprint_is_noteworthy(&view->footprint))
		write_division(out, view);
	write_late_spare_room(out, view);
	if (hl_matters_beside_heap(view->footprint.shared_bytes, view->footprint.private_bytes))
		write_shared(out, view);
}
