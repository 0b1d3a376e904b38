/* top.h: one screen of --watch. */
#ifndef HL_WRITE_TEXT_TOP_H
#define HL_WRITE_TEXT_TOP_H

#include "report/write/text/page.h"

struct hl_top {
	const struct hl_view *view;
	const struct hl_view *before; /* the same process on the last screen; may be NULL */
	double seconds;               /* since then */
	enum hl_top_order { HL_BY_LIVE, HL_BY_GROWTH, HL_BY_CALLS } order;
	size_t lines; /* that the screen has */
};

void hl_text_write_top(struct hl_page *page, const struct hl_top *top);

#endif
