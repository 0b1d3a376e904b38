/* The threads' deepest stack use, below the table of --threads. */
#include "report/write/text/text.h"

#include <sys/param.h>

enum { USUAL_THREADS = 3, USUAL_FRAMES = 3 };

/* All frames of one line. */
struct share {
	uint32_t frame;
	int64_t bytes, count;
};

static int largest_first(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return a->bytes != b->bytes ? HL_COMPARE(b->bytes, a->bytes) : HL_COMPARE(a->frame, b->frame);
}

static void write_frames(struct hl_page *page, const struct hl_thread_stack_usage *depth, size_t rows)
{
	struct hl_set shares = HL_SET(uint32_t, struct share);
	int64_t rest = (int64_t)depth->entry.bytes;

	for (uint32_t i = 0; i < depth->entry.frame_count; i++) {
		if (!depth->frames[i].bytes)
			continue;
		struct share *share = hl_set_entry(&shares, &depth->frames[i].frame);
		share->bytes += depth->frames[i].bytes;
		share->count++;
	}
	hl_sort(shares.entries, shares.count, sizeof(struct share), largest_first);
	for (size_t id = 1; id <= MIN(shares.count, rows); id++) {
		const struct share *share = hl_set_at(&shares, id);
		hl_page_put(page, HL_PLAIN, "%16s in %s frame%s of", hl_size(share->bytes).text,
		            hl_count(share->count).text, hl_plural(share->count));
		hl_text_write_place(page, hl_stacks_frame(page->stacks, share->frame));
		rest -= share->bytes;
	}
	if (rest > (int64_t)depth->entry.bytes / 10)
		hl_page_wrap(page, HL_FAINT,
		             "%16s in other frames, those past stack:depth, and thread-local variables",
		             hl_size(rest).text);
	hl_set_clear(&shares);
}

void hl_text_write_stack_usage(struct hl_page *page, const struct hl_view *view)
{
	const struct hl_stack_usage_list *stack_usage = &view->data->stack_usage;
	int rows = page->options->text.rows;
	size_t shown = MIN(stack_usage->count, (size_t)(rows < 0 ? USUAL_THREADS : rows));

	if (!stack_usage->count)
		return;
	hl_page_end(page);
	hl_page_wrap(page, HL_STRONG, "Deepest stack use, seen at %s",
	             hl_view_setting(view, HL_OPT_STACK_MODE) == HL_STACK_ENTER_EXIT ? "every call"
	                                                                             : "allocations");
	for (size_t i = 0; i < shown; i++) {
		const struct hl_thread_stack_usage *depth = &stack_usage->items[i];
		hl_page_put(page, HL_ACCENT, "%12s", hl_size((int64_t)depth->entry.bytes).text);
		if (depth->entry.stack_bytes)
			hl_page_put(page, HL_PLAIN, " of %s",
			            hl_size((int64_t)depth->entry.stack_bytes).text);
		hl_page_cut(page, HL_STRONG, "  %s (tid %d)", depth->thread_name ? depth->thread_name : "?",
		            depth->entry.tid);
		write_frames(page, depth, rows < 0 ? USUAL_FRAMES : (size_t)rows);
	}
	if (stack_usage->count > shown)
		hl_page_wrap(page, HL_FAINT, "  and %s more: -n N shows them",
		             hl_count((int64_t)(stack_usage->count - shown)).text);
}
