/* The table of --list-dumps. */
#include "report/write/text/text.h"

#include <sys/param.h>

enum { WIDE_ENOUGH_FOR_ALL = 100 };

static void put_cells(struct hl_page *page, enum hl_style style, const char *const cells[6])
{
	hl_page_put(page, style, "%6s %9s %11s", cells[0], cells[1], cells[2]);
	if (page->terminal.width >= WIDE_ENOUGH_FOR_ALL)
		hl_page_put(page, style, " %11s %11s %13s", cells[3], cells[4], cells[5]);
	hl_page_put(page, style, "  ");
}

void hl_text_write_dumps(struct hl_page *page, const struct hl_view *view)
{
	const struct hl_dumps *dumps = &view->data->dumps;
	int rows = page->options->text.rows;
	size_t first = rows < 0 ? 0 : dumps->count - MIN(dumps->count, (size_t)rows);

	hl_page_end(page);
	if (!dumps->count) {
		hl_page_wrap(page, HL_STRONG, "Dumps: none");
		if (view->importer)
			hl_page_wrap(page, HL_PLAIN, "  They are not in %s.", view->importer->name);
		else
			hl_page_wrap(page, HL_PLAIN,
			             "  The dump: options of heapline take them, and so does heapline_dump.");
		return;
	}
	hl_page_wrap(page, HL_STRONG, "Dumps (--at and --between take a number or a label)");
	put_cells(page, HL_FAINT,
	          (const char *[]){ "dump", "time, s", "heap", "peak so far", "RSS", "allocs" });
	hl_page_cut(page, HL_FAINT, "reason");
	if (first)
		hl_page_cut(page, HL_FAINT, "  (%s earlier)", hl_count((int64_t)first).text);
	for (size_t i = first; i < dumps->count; i++) {
		const struct hl_dump *dump = &dumps->items[i];
		char number[24];
		snprintf(number, sizeof number, "%u", dump->number);
		put_cells(page, HL_PLAIN,
		          (const char *[]){ number, hl_seconds(dump->entry.time_ns).text,
		                            hl_size((int64_t)dump->entry.heap_bytes).text,
		                            hl_size((int64_t)dump->entry.peak_bytes).text,
		                            hl_size(dump->entry.rss_bytes).text,
		                            hl_count((int64_t)dump->entry.allocs).text });
		hl_page_cut(page, HL_PLAIN, "%s%s%s", dump->reason, dump->label ? ": " : "",
		            dump->label ? dump->label : "");
	}
}
