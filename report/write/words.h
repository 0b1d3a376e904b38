/* words.h: the headings and sentences that several formats have, so that they agree. They are not escaped. */
#ifndef HL_WRITE_WORDS_H
#define HL_WRITE_WORDS_H

#include "report/analyse/view/settings.h"
#include "report/model/view.h"

/* Follows the title of figures that come from sites. */
static inline const char *hl_words_estimated(bool is_sampled)
{
	return is_sampled ? " (estimated)" : "";
}

/* "Held at the peak: 1.2 MiB". To be freed. */
char *hl_words_heading(const struct hl_view *view, enum hl_cost cost);
/* The pattern that merged the thread, or its name, or words that say that it has none. */
const char *hl_words_thread(const struct hl_thread_group *thread);
extern const char *const hl_words_trend_titles[HL_TREND_NONE];
/* "Keeps growing, mapped with mmap". To be freed. */
char *hl_words_trend_heading(const struct hl_view *view, enum hl_trend_kind kind, enum hl_space space);
/* What to keep in mind about the trends; may be empty. To be freed. */
char *hl_words_growth_caveat(const struct hl_growth *growth);
/* For a view with data: what its figures are of, and its caveats. */
void hl_words_caveats(const struct hl_view *view, const struct hl_report_options *options,
                      struct hl_string_list *caveats);

#endif
