/* words.h: the figures, titles and sentences that several formats have, so that they agree. Not escaped. */
#ifndef HL_WRITE_WORDS_H
#define HL_WRITE_WORDS_H

#include "report/analyse/view/report.h"
#include "report/util/figures.h"

bool hl_words_is_size(enum hl_cost cost);
/* A size or a count, as suits the cost. */
struct hl_figure hl_words_figure(enum hl_cost cost, int64_t value, bool is_signed);

/* What follows the title of figures that come from sites. */
static inline const char *hl_words_estimated(bool is_sampled)
{
	return is_sampled ? " (estimated)" : "";
}

/* "1.250 s", "the peak". To be freed. */
char *hl_words_moment(const struct hl_process *view);
/* "Live at exit", or what fits the way it ended. */
const char *hl_words_live(const struct hl_process *view);
/* "Held at the peak", "Allocations". To be freed. */
char *hl_words_title(const struct hl_process *view, enum hl_cost cost);
/* The pattern that merged it, or its name, or what stands for that. */
const char *hl_words_thread(const struct hl_thread_group *thread);

/* What to keep in mind about the verdicts on growth; may be empty. To be freed. */
char *hl_words_growth_doubt(const struct hl_growth *growth);

/* For a view with details: what its figures are of, and its caveats. */
void hl_words_notes(const struct hl_report *report, const struct hl_process *view,
                    struct hl_string_list *notes);

#endif
