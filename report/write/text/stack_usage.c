/* The threads' deepest stack use, below the table of --threads. */
#include "report/write/text/text.h"

#include <sys/param.h>

enum { USUAL_THREADS = 3, USUAL_FRAMES = 3 };

/* The frames of one source line together; recursion makes several. */
struct share {
	struct hl_weighted frame; /* its id, and the bytes */
	int64_t count;
};

static void write_frames(struct hl_printer *out, const struct hl_thread_stack_usage *usage)
{
	struct hl_set shares = HL_SET(uint32_t, struct share);
	int64_t rest = (int64_t)usage->entry.bytes;

	for (uint32_t i = 0; i < usage->entry.frame_count; i++) {
		if (!usage->frames[i].bytes)
			continue;
		struct share *share = hl_set_entry(&shares, &usage->frames[i].frame);
		share->frame.weight += usage->frames[i].bytes;
		share->count++;
	}
	hl_sort(shares.entries, shares.count, sizeof(struct share), hl_heaviest_first);
	for (size_t id = 1; id <= MIN(shares.count, hl_printer_rows(out, USUAL_FRAMES)); id++) {
		const struct share *share = hl_set_at(&shares, id);
		hl_print_put(out, HL_PLAIN, "%16s in %s of", hl_size(share->frame.weight).text,
		             hl_counted(share->count, "frame").text);
		hl_text_write_frame(out, hl_stacks_frame(out->stacks, share->frame.id));
		rest -= share->frame.weight;
	}
	if (rest > (int64_t)usage->entry.bytes / 10)
		hl_print_wrap(out, HL_FAINT,
		              "%16s in other frames, those past stack:depth, and thread-local variables",
		              hl_size(rest).text);
	hl_set_clear(&shares);
}

void hl_text_write_stack_usage(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_profile_data *data = view->data;
	size_t shown = MIN(data->stack_usage.count, hl_printer_rows(out, USUAL_THREADS));

	if (!data->stack_usage.count)
		return;
	hl_print_heading(out, "Deepest stack use, seen at %s",
	                 hl_view_setting(view, HL_OPT_STACK_MODE) == HL_STACK_ENTER_EXIT ? "every call"
	                                                                                 : "allocations");
	for (size_t i = 0; i < shown; i++) {
		const struct hl_thread_stack_usage *usage = &data->stack_usage.items[i];
		hl_print_put(out, HL_ACCENT, "%12s", hl_size((int64_t)usage->entry.bytes).text);
		if (usage->entry.stack_bytes)
			hl_print_put(out, HL_PLAIN, " of %s",
			             hl_size((int64_t)usage->entry.stack_bytes).text);
		hl_print_cut(out, HL_STRONG, "  %s (tid %d)", usage->thread_name ? usage->thread_name : "?",
		             usage->entry.tid);
		write_frames(out, usage);
	}
	hl_print_more(out, data->stack_usage.count, shown, HL_SEE_ROWS);
}
