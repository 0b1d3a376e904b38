/* The table of --list-dumps. */
#include "report/write/text/text.h"

#include <sys/param.h>

enum { WIDE_ENOUGH_FOR_ALL = 100 };

static void put_cells(struct hl_printer *out, enum hl_style style, const char *const cells[6])
{
	hl_print_put(out, style, "%6s %9s %11s", cells[0], cells[1], cells[2]);
	if (out->terminal.width >= WIDE_ENOUGH_FOR_ALL)
		hl_print_put(out, style, " %11s %11s %13s", cells[3], cells[4], cells[5]);
	hl_print_put(out, style, "  ");
}

void hl_text_write_dumps(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_dumps *dumps = &view->data->dumps;
	size_t first = dumps->count - MIN(dumps->count, hl_printer_rows(out, SIZE_MAX));

	if (!dumps->count) {
		hl_print_heading(out, "Dumps: none");
		if (view->importer)
			hl_print_wrap(out, HL_PLAIN, "  They are not in %s.", view->importer->name);
		else
			hl_print_wrap(
				out, HL_PLAIN,
				"  The dump: options of heapline take them, and so does heapline_dump.");
		return;
	}
	hl_print_heading(out, "Dumps (--at and --between take a number or a label)");
	put_cells(out, HL_FAINT,
	          (const char *[]){ "dump", "time, s", "heap", "peak so far", "RSS", "allocs" });
	hl_print_cut(out, HL_FAINT, "reason");
	if (first)
		hl_print_cut(out, HL_FAINT, "  (%s earlier)", hl_count((int64_t)first).text);
	for (size_t i = first; i < dumps->count; i++) {
		const struct hl_dump *dump = &dumps->items[i];
		put_cells(out, HL_PLAIN,
		          (const char *[]){ hl_phrase("%u", dump->number).text,
		                            hl_seconds(dump->entry.time_ns).text,
		                            hl_size((int64_t)dump->entry.heap_bytes).text,
		                            hl_size((int64_t)dump->entry.peak_bytes).text,
		                            hl_size(dump->entry.rss_bytes).text,
		                            hl_count((int64_t)dump->entry.allocs).text });
		hl_print_cut(out, HL_PLAIN, "%s%s%s", dump->reason, dump->label ? ": " : "",
		             dump->label ? dump->label : "");
	}
}
