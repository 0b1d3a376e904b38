/* The sections of --growth. */
#include "report/write/text.h"

#include "report/analyse/trend.h"
#include "report/analyse/view.h"
#include "report/util/escape.h"
#include "report/util/progress.h"

#include <sys/param.h>

enum { GROWING_ROWS = 8, MAPPING_ROWS = 3, LEVELLED_ROWS = 3, MAX_COMMAND_WIDTH = 100 };

static struct hl_figure rate_figure(int64_t rate)
{
	return hl_size_rate((double)rate / HL_RATE_SECONDS);
}

static void write_part(struct hl_page *page, const struct hl_details *sites, const char *title,
                       bool is_growing, int rows)
{
	struct hl_query query = hl_text_query(page, is_growing ? HL_COST_RATE : HL_COST_LEAKED_BYTES, rows);
	struct hl_columns growing = { .has_second = true,
		                      .second = HL_COST_LEAKED_BYTES,
		                      .figure = rate_figure,
		                      .headings = { "growth", NULL, "holds" } };
	struct hl_blame *blame = hl_blame_new(&page->report->stacks, sites);
	struct hl_ranking ranking;

	hl_blame_rank(blame, &query, &ranking);
	hl_page_end(page);
	hl_page_wrap(page, HL_STRONG, "%s%s%s", title, sites->sites.count ? "" : ": nothing",
	             hl_words_estimated(sites->is_sampled));
	if (sites->sites.count)
		hl_text_write_rows(page, &ranking, is_growing ? &growing : &(struct hl_columns){ 0 });
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
}

static void write_if_any(struct hl_page *page, const struct hl_details *sites, const char *title,
                         bool is_growing, int rows)
{
	if (sites && sites->sites.count)
		write_part(page, sites, title, is_growing, rows);
}

static void write_others(struct hl_page *page, const struct hl_details *sites, const char *title)
{
	char *of_mappings = hl_format("%s, mapped with mmap", title);

	write_if_any(page, sites, title, false, LEVELLED_ROWS);
	write_if_any(page, sites->mappings, of_mappings, false, 1);
	free(of_mappings);
}

void hl_text_write_growth(struct hl_page *page, const struct hl_details *details)
{
	const struct hl_growth *growth = &details->growth;

	if (details->history.is_cut) {
		hl_page_end(page);
		hl_page_wrap(page, HL_WARNING, "The moments after %s s cannot be read.",
		             hl_seconds(growth->to_ns).text);
	}
	if (growth->points < HL_TREND_FEWEST_POINTS) {
		hl_page_end(page);
		hl_page_wrap(page, HL_WARNING,
		             "Growth cannot be told: it takes %d moments, and this stretch has %zu. Let the "
		             "program work for longer.",
		             HL_TREND_FEWEST_POINTS, growth->points);
		return;
	}
	if (growth->points < HL_TREND_SURE_POINTS) {
		hl_page_end(page);
		hl_page_wrap(page, HL_WARNING, HL_TREND_DOUBT);
	}
	char *title = hl_format("Keeps growing (seen at %zu moments from %s s to %s s)", growth->points,
	                        hl_seconds(growth->from_ns).text, hl_seconds(growth->to_ns).text);
	write_part(page, growth->sites[HL_TREND_GROWING], title, true, GROWING_ROWS);
	free(title);
	write_if_any(page, growth->sites[HL_TREND_GROWING]->mappings, "Keeps growing, mapped with mmap", true,
	             MAPPING_ROWS);
	write_others(page, growth->sites[HL_TREND_UNCLEAR], "Grew in two or three steps, too few to judge");
	write_others(page, growth->sites[HL_TREND_LEVELLED], "Grew, then levelled off");
}

struct grower {
	struct hl_subject *subject;
	int64_t rate;
};

static int fastest_first(const void *left, const void *right)
{
	const struct grower *a = left, *b = right;

	return a->rate != b->rate ? HL_COMPARE(b->rate, a->rate) : HL_COMPARE(a->subject, b->subject);
}

static int64_t rate_of(const struct hl_process *view)
{
	int64_t rate = 0;

	for (const struct hl_details *part = view->details ? view->details->growth.sites[HL_TREND_GROWING]
	                                                   : NULL;
	     part; part = part->mappings)
		rate = hl_sum(rate, part->total.of[HL_COST_RATE]);
	return rate;
}

struct hl_subject *hl_text_write_growers(struct hl_page *page)
{
	struct hl_report *report = page->report;
	struct hl_subject *chosen = hl_view_main_subject(report);
	HL_ARRAY(struct grower) growers = { 0 };

	for (size_t i = 0; i < report->subjects.count; i++) {
		struct grower grower = { &report->subjects.items[i], 0 };
		grower.rate = rate_of(hl_view_open(report, grower.subject));
		if (grower.rate > 0)
			HL_PUSH(growers, grower);
		hl_view_close(report, grower.subject);
		hl_progress("Looking for growth", i, report->subjects.count);
	}
	HL_SORT(growers, fastest_first);
	hl_page_wrap(page, HL_STRONG, "Of %s processes, %s", hl_count((int64_t)report->subjects.count).text,
	             growers.count ? "these have places that keep growing. The first one's follow"
	                           : "none has a place that keeps growing");
	size_t shown = MIN(growers.count, (size_t)report->options.top);
	for (size_t i = 0; i < shown; i++) {
		const struct hl_process *process = growers.items[i].subject->new;
		hl_page_put(page, HL_BAD, "%14s", rate_figure(growers.items[i].rate).text);
		if (process->record.rank >= 0)
			hl_page_put(page, HL_PLAIN, "  rank %d,", process->record.rank);
		char *name = hl_text_name_process(process);
		char *command = hl_escape_unprintable(hl_process_title(process), MAX_COMMAND_WIDTH);
		hl_page_cut(page, HL_PLAIN, "  %s  %s", name, command);
		free(command);
		free(name);
	}
	hl_text_write_more(page, growers.count, shown);
	hl_page_end(page);
	if (growers.count)
		chosen = growers.items[0].subject;
	free(growers.items);
	return chosen;
}
