/* Where the RSS went: at its highest, and at the end. */
#include "report/write/text.h"

#include <sys/param.h>

enum { LABEL_WIDTH = 28, FIGURE_WIDTH = 12, NOTEWORTHY_BYTES = 1 << 20 };

enum part { IN_USE, KEPT, MAPPED, FILES, OTHER, OWN, PARTS };

static const char *const labels[PARTS] = {
	"Heap in use",    "Freed, kept by the allocator", "Mappings (mmap)", "Files and code", "Other",
	"heapline's own",
};

static int64_t bytes_of(const struct hl_residency *sample, enum part part)
{
	const uint64_t bytes[PARTS] = {
		[IN_USE] = sample->in_use_bytes,
		[KEPT] = sample->kept_bytes,
		[MAPPED] = sample->mapped_bytes,
		[FILES] = sample->file_bytes,
		[OTHER] = sample->other_bytes + sample->header_bytes,
		[OWN] = sample->own_bytes,
	};

	return (int64_t)bytes[part];
}

static bool is_noteworthy(uint64_t bytes, uint64_t whole)
{
	return bytes >= NOTEWORTHY_BYTES && bytes >= whole / 10;
}

/* To be freed. */
static char *remark_on(const struct hl_details *details, const struct hl_residency *sample, enum part part)
{
	uint64_t absent =
		sample->heap_bytes > sample->in_use_bytes ? sample->heap_bytes - sample->in_use_bytes : 0;

	if (part == IN_USE && sample->doubts & HL_RESIDENCY_EXCESS)
		return hl_copy("doubtful: pages that were only read look resident too");
	if (part == IN_USE && !sample->doubts && is_noteworthy(absent, sample->heap_bytes))
		return hl_format("%s more is not resident", hl_size((int64_t)absent).text);
	if (part == MAPPED && !details->mappings)
		return hl_copy("not recorded, so in Other");
	if (part != OTHER)
		return hl_copy("");
	if (sample->doubts & HL_RESIDENCY_GAPS)
		return hl_copy("with regions that were not measured");
	if (is_noteworthy(sample->header_bytes, (uint64_t)bytes_of(sample, OTHER)))
		return hl_format("%s is the blocks' headers", hl_size((int64_t)sample->header_bytes).text);
	return hl_copy("stacks, globals");
}

/* In a narrow terminal, a long label has a line to itself. */
static void put_label(struct hl_page *page, enum hl_style style, int indent, const char *label,
                      size_t figures)
{
	size_t beside = figures * (FIGURE_WIDTH + 1);
	size_t width = MIN((size_t)LABEL_WIDTH + 2, page->terminal.width - MIN(page->terminal.width, beside));

	hl_page_put(page, style, "%*s%s", indent, "", label);
	if (page->column > width)
		hl_page_end(page);
	hl_page_put(page, HL_PLAIN, "%*s", (int)(width - page->column), "");
}

static void put_time(struct hl_page *page, const struct hl_process *view, const struct hl_residency *sample)
{
	const struct hl_details *details = view->details;
	size_t points = details->timeline.count;
	bool is_last = sample == &details->residency[HL_RESIDENCY_LATEST] &&
	               (!points || sample->time_ns >= details->timeline.items[points - 1].time_ns);
	char *text = is_last && view->fate == HL_FATE_EXITED
	                     ? hl_copy("at exit")
	                     : hl_format("at %s s", hl_seconds(sample->time_ns).text);

	hl_page_put(page, HL_PLAIN, " %*s", FIGURE_WIDTH, text);
	free(text);
}

/* Takes the remark over. */
static void finish_row(struct hl_page *page, char *remark)
{
	if (*remark && hl_terminal_columns(remark) + 2 > hl_page_room(page)) {
		hl_page_end(page);
		hl_page_put(page, HL_PLAIN, "  ");
	}
	if (*remark)
		hl_page_put(page, HL_FAINT, "  %s", remark);
	hl_page_end(page);
	free(remark);
}

/* An unfinished process may have touched much since the library last had a look. */
static char *remark_on_total(const struct hl_process *view)
{
	const struct hl_residency *samples = view->details->residency;
	int64_t latest = (int64_t)samples[HL_RESIDENCY_LATEST].rss_bytes, now = view->record.vmrss_bytes;
	int64_t highest = (int64_t)samples[HL_RESIDENCY_HIGHEST].rss_bytes, peak = view->record.vmhwm_bytes;

	if (view->fate == HL_FATE_RUNNING && !view->rss_is_old && now >= 0 &&
	    is_noteworthy((uint64_t)llabs(now - latest), (uint64_t)latest))
		return hl_format("it is %s now", hl_size(now).text);
	if (peak > highest && is_noteworthy((uint64_t)(peak - highest), (uint64_t)peak))
		return hl_format("no sample was near its peak, %s", hl_size(peak).text);
	return hl_copy(view->fate == HL_FATE_KILLED ? "it may have grown after that" : "");
}

bool hl_text_has_residency(const struct hl_page *page, const struct hl_details *details)
{
	return details->residency[HL_RESIDENCY_LATEST].time_ns && !details->filter.applied &&
	       page->report->options.text.sections[HL_SECTION_PEAK];
}

void hl_text_write_residency(struct hl_page *page, const struct hl_process *view)
{
	const struct hl_residency *highest = &view->details->residency[HL_RESIDENCY_HIGHEST];
	const struct hl_residency *latest = &view->details->residency[HL_RESIDENCY_LATEST];
	const struct hl_residency *first =
		is_noteworthy(highest->rss_bytes - latest->rss_bytes, highest->rss_bytes) ? highest : latest;
	size_t figures = (size_t)(latest - first) + 1;

	hl_page_end(page);
	put_label(page, HL_STRONG, 0, "Where the RSS went", figures);
	for (const struct hl_residency *sample = first; sample <= latest; sample++)
		put_time(page, view, sample);
	hl_page_end(page);
	for (enum part part = 0; part <= PARTS; part++) {
		put_label(page, HL_PLAIN, 2, part < PARTS ? labels[part] : "RSS in all", figures);
		for (const struct hl_residency *sample = first; sample <= latest; sample++)
			hl_page_put(
				page, part < PARTS ? HL_ACCENT : HL_PLAIN, " %*s", FIGURE_WIDTH,
				hl_size(part < PARTS ? bytes_of(sample, part) : (int64_t)sample->rss_bytes)
					.text);
		finish_row(page,
		           part < PARTS ? remark_on(view->details, first, part) : remark_on_total(view));
	}
}
