/* caveats.h: what the user must know to read a view's figures rightly. Each function adds whole sentences. */
#ifndef HL_ANALYSE_VIEW_CAVEATS_H
#define HL_ANALYSE_VIEW_CAVEATS_H

#include "report/model/view.h"

/* There are none for a process that exited and lost nothing. */
void hl_caveats_of(const struct hl_view *view, struct hl_string_list *caveats);
/* Only those that concern what is live now, for --watch. */
void hl_caveats_of_live_figures(const struct hl_view *view, struct hl_string_list *caveats);
/* For a view without data: why it has none. */
void hl_caveats_of_no_stacks(const struct hl_view *view, struct hl_string_list *caveats);

#endif
