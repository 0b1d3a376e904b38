/* The web page: its style, a block of data for each process, an index block of what they share, and its
 * script. A block is JSON, deflated and in base64, so no text in it can be taken for markup, and the script
 * unpacks only the blocks that it shows. page/types.js describes their members. */
#include "report/write/exporters.h"

#include "report/analyse/view/open.h"
#include "report/util/figures.h"
#include "report/util/progress.h"
#include "report/write/html/job.h"
#include "report/write/html/process.h"
#include "report/write/html/sources.h"
#include "report/write/json/objects.h"

#include <inttypes.h>
#include <sys/param.h>
#include <zlib.h>

/* Room is a number of nodes, sites and changes. The main process has ROOM, and the others share OTHERS_ROOM.
 * Unless --top asks for more, the page ends at USUAL_PROCESSES, or once its blocks have USUAL_BYTES. */
enum {
	ROOM = 500000,
	OTHERS_ROOM = 1300000,
	LEAST_ROOM = 20000,
	USUAL_PROCESSES = 64,
	USUAL_BYTES = 7000000
};

enum { ZLIB_LEVEL = 4, LINE_BYTES = 720 }; /* mail wants lines of under 1,000 characters */

static const unsigned char style[] = {
#include "report/write/html/page.css.inc"
};
static const unsigned char script[] = {
#include "report/write/html/page.js.inc"
};

struct page {
	struct hl_report *report;
	FILE *out;
	struct hl_html_names names;
	struct hl_html_sources sources;
	struct hl_set written; /* of the subjects' addresses */
	size_t bytes, shortened;
};

/* It must not be moved while it is open. */
struct block {
	struct hl_emitter out; /* takes the members of one object */
	char *text;
	size_t size;
};

static void open_block(struct block *block)
{
	block->out = (struct hl_emitter){ open_memstream(&block->text, &block->size), .is_dense = true };
	if (!block->out.stream)
		hl_out_of_memory();
	hl_emit_object(&block->out, NULL);
}

static void put_base64(const unsigned char *bytes, size_t size, FILE *page)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < size; at += 3) {
		size_t count = MIN(size - at, (size_t)3);
		uint32_t bits = 0;
		for (size_t i = 0; i < count; i++)
			bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
		if (at % LINE_BYTES == 0)
			putc_unlocked('\n', page);
		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', page);
	}
}

/* Writes the block to the page as an element, and returns about how many bytes that took. */
static size_t close_block(struct block *block, const char *id, FILE *page)
{
	hl_emit_end_object(&block->out);
	if (ferror(block->out.stream) | fclose(block->out.stream))
		hl_out_of_memory();

	uLongf size = compressBound(block->size);
	unsigned char *packed = hl_alloc(size, 1);
	if (compress2(packed, &size, (const Bytef *)block->text, block->size, ZLIB_LEVEL) != Z_OK)
		hl_out_of_memory();
	fprintf(page, "<script type=\"application/octet-stream\" id=\"data-%s\">", id);
	put_base64(packed, size, page);
	fputs("\n</script>\n", page);
	free(packed);
	free(block->text);
	return size / 3 * 4;
}

/* The security policy makes the browser refuse every request. lib/common/run/exports.c recognises a page by
 * its "generator" tag. */
static void write_head(FILE *out)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"generator\" content=\"heapline-report " PACKAGE_VERSION "\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n<title>heapline</title>\n<style>\n",
	      out);
	fwrite(style, 1, sizeof style, out);
	fputs("</style>\n</head>\n<body>\n<p id=\"waiting\">This heap profile is drawn by a script. If it "
	      "does not "
	      "appear, scripts are blocked here or the file is cut short: save it, and open it in a "
	      "browser.</p>\n",
	      out);
}

static int64_t index_of(const struct hl_report *report, const struct hl_subject *subject)
{
	return subject == &report->sum ? -1 : subject - report->subjects.items;
}

static void write_subject(struct page *page, struct hl_subject *subject, size_t room)
{
	bool is_main = subject == hl_view_main_subject(page->report);
	struct block block;

	if (hl_set_find(&page->written, &subject))
		return;
	hl_set_add(&page->written, &subject);

	const struct hl_view *view = hl_view_open(page->report, subject);
	char *id = hl_format("%" PRId64, index_of(page->report, subject));
	hl_html_sources_learn(&page->sources, view);
	open_block(&block);
	page->shortened += hl_html_write_process(page->report, view, room, is_main, &page->names, &block.out);
	page->bytes += close_block(&block, id, page->out);
	hl_view_close(page->report, subject);
	free(id);
}

/* Writes the heaviest rank, the median rank, the other ranks by their peaks, and then the other processes. */
static void write_others(struct page *page)
{
	struct hl_report *report = page->report;
	const struct hl_process_list *members = &report->job.members;
	size_t asked = (size_t)report->options.top;
	size_t most = MIN(report->subjects.count, MAX(asked, (size_t)USUAL_PROCESSES));
	size_t room = MIN(MAX(OTHERS_ROOM / most, (size_t)LEAST_ROOM), (size_t)ROOM);

	most += report->options.merge;
	if (report->job.median) {
		write_subject(page, hl_view_subject_of(report, members->items[0]), room);
		write_subject(page, hl_view_subject_of(report, report->job.median), room);
	}
	for (size_t i = 0; i < members->count + report->subjects.count && !ferror(page->out); i++) {
		if (page->written.count >= most ||
		    (page->bytes >= USUAL_BYTES && page->written.count >= asked))
			break;
		write_subject(page,
		              i < members->count ? hl_view_subject_of(report, members->items[i])
		                                 : &report->subjects.items[i - members->count],
		              room);
		hl_progress("Writing the page", page->written.count, most);
	}
}

static void write_sources(struct page *page, struct hl_emitter *out)
{
	struct hl_report *report = page->report;

	if (page->sources.is_hidden || report->options.omits_sources) {
		hl_emit_string(out, "no_sources",
		               page->sources.is_hidden ? "the run had info:hidden"
		                                       : "the page was made with --no-source");
		return;
	}
	size_t files = hl_html_sources_write(&page->sources, &page->names, &report->options.search, out);
	if (files)
		hl_string_list_add(&report->remarks,
		                   "the page holds lines of %s source file%s: --no-source leaves them out",
		                   hl_count((int64_t)files).text, hl_plural((int64_t)files));
}

/* The budgets as in the JSON, each with the figure and the limit of every process. */
static void write_budgets(struct hl_emitter *out, struct hl_report *report)
{
	size_t count;

	hl_view_subjects(report, &count);
	hl_emit_array(out, "budgets");
	for (size_t i = 0; i < report->budget_results.count; i++) {
		const struct hl_budget_result *result = &report->budget_results.items[i];
		hl_emit_object(out, NULL);
		hl_json_budget_members(out, result);
		hl_emit_bool(out, "is_bytes", hl_cost_is_bytes(hl_metrics[result->budget->metric].cost));
		hl_emit_array(out, "uses");
		for (const struct hl_budget_use *use = result->uses; use < result->uses + count; use++) {
			if (use->is_checked)
				hl_emit_ints(out, NULL, (int64_t[]){ use->figure, use->limit }, 2);
			else
				hl_emit_null(out, NULL);
		}
		hl_emit_end_array(out);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_cost(struct hl_emitter *out, enum hl_cost cost)
{
	static const char *const kinds[] = {
		[HL_KIND_COUNTER] = "counter",
		[HL_KIND_HELD] = "held",
		[HL_KIND_LIVE] = "live",
		[HL_KIND_AT_RSS] = "at_rss",
	};
	const struct hl_cost_row *row = &hl_cost_rows[cost];

	hl_emit_object(out, row->key);
	hl_emit_string(out, "kind", kinds[row->kind]);
	hl_emit_bool(out, "is_bytes", hl_cost_is_bytes(cost));
	hl_emit_bool(out, "can_rank", row->word);
	hl_emit_string(out, "column", row->column);
	hl_emit_string(out, "title", row->title);
	hl_emit_string(out, "period_title", row->period_title ? row->period_title : row->title);
	hl_emit_end_object(out);
}

/* The rows of the tables of costs and spaces. */
static void write_tables(struct hl_emitter *out)
{
	hl_emit_object(out, "costs");
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		if (hl_cost_rows[cost].column)
			write_cost(out, cost);
	hl_emit_end_object(out);
	hl_emit_array(out, "spaces");
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++) {
		const struct hl_space_row *row = &hl_space_rows[space];
		hl_emit_object(out, NULL);
		hl_emit_string(out, "id", row->id);
		hl_emit_string(out, "end_id", row->end_id);
		hl_emit_string(out, "calls_id", row->calls_id);
		hl_emit_string(out, "title", row->title);
		hl_emit_string(out, "calls_title", row->calls_title);
		hl_emit_string(out, "verb", row->verb);
		hl_emit_string(out, "hint", row->hint);
		hl_emit_string(out, "group_title", row->group_title);
		hl_emit_bool(out, "counts_blocks", !row->counts_pages);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

static void write_index(struct page *page)
{
	struct hl_report *report = page->report;
	enum hl_cost cost = report->options.flame_cost;
	struct block block;

	open_block(&block);
	hl_emit_int(&block.out, "main", index_of(report, hl_view_main_subject(report)));
	hl_emit_string(&block.out, "cost",
	               hl_cost_rows[cost == HL_COST_COUNT ? HL_COST_HELD_BYTES : cost].key);
	write_tables(&block.out);
	if (report->subjects.count > 1)
		hl_html_write_job(report, &page->names, &block.out);
	hl_html_names_write(&page->names, &block.out);
	write_sources(page, &block.out);
	hl_json_write_warnings(&block.out, report);
	write_budgets(&block.out, report);
	close_block(&block, "index", page->out);
}

static void remark_on_room(const struct page *page)
{
	struct hl_report *report = page->report;
	size_t detailed = page->written.count - report->options.merge;

	if (page->shortened)
		hl_string_list_add(&report->remarks,
		                   "for room, the page has %s small stacks cut short, and marks them",
		                   hl_count((int64_t)page->shortened).text);
	if (report->subjects.count > 1 && detailed < report->subjects.count)
		hl_string_list_add(
			&report->remarks,
			"the page has the details of %s of %s processes: see --top, --all, --rank and --pid",
			hl_count((int64_t)detailed).text, hl_count((int64_t)report->subjects.count).text);
}

int hl_write_html(const struct hl_export *file)
{
	struct hl_report *report = file->report;
	FILE *out = file->out;
	struct page page = { report, out, hl_html_names_new(report->options.text.shorten_templates),
		             .sources.builds = HL_SET(const char *, struct hl_html_build),
		             .written = HL_SET(void *, void *) };

	write_head(out);
	write_subject(&page, hl_view_main_subject(report), ROOM);
	if (report->subjects.count > 1)
		write_others(&page);
	else /* with --merge, the view is a sum and has no start time */
		page.sources.start_unix_ns = report->run.processes.items[0].profile.start_unix_ns;
	write_index(&page);
	fputs("<script>\n\"use strict\";\n", out);
	fwrite(script, 1, sizeof script, out);
	fputs("</script>\n</body>\n</html>\n", out);
	remark_on_room(&page);
	hl_set_clear(&page.written);
	hl_set_clear(&page.sources.builds);
	hl_html_names_free(&page.names);
	return 0;
}
