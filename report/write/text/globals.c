/* The table of --globals. */
#include "report/write/text/text.h"

#include <sys/param.h>

enum { USUAL_ROWS = 20 };

void hl_text_write_globals(struct hl_page *page, const struct hl_globals *globals)
{
	static const char *const kinds[] = { "", "constant", "per thread" };
	int rows = page->options->text.rows;
	size_t shown = MIN(globals->largest.count, (size_t)(rows < 0 ? USUAL_ROWS : rows));

	hl_page_end(page);
	if (globals->count)
		hl_page_wrap(page, HL_STRONG,
		             "Global variables: %s writable, %s constant, and %s for each thread",
		             hl_size(globals->bytes[HL_VARIABLE_WRITABLE]).text,
		             hl_size(globals->bytes[HL_VARIABLE_CONSTANT]).text,
		             hl_size(globals->bytes[HL_VARIABLE_THREAD_LOCAL]).text);
	else
		hl_page_wrap(page, HL_STRONG, "Global variables: none are known");
	for (size_t i = 0; i < shown; i++) {
		const struct hl_variable *variable = &globals->largest.items[i];
		hl_page_put(page, HL_ACCENT, "%12s", hl_size(variable->bytes).text);
		hl_page_put(page, HL_FAINT, " %-10s", kinds[variable->kind]);
		hl_text_write_place(page, &variable->frame);
	}
	if (globals->count > (int64_t)shown)
		hl_page_wrap(page, HL_FAINT, "  and %s more: -n N shows them",
		             hl_count(globals->count - (int64_t)shown).text);
	for (size_t i = 0; i < globals->notes.count; i++)
		hl_page_wrap(page, HL_WARNING, "%s", globals->notes.items[i]);
}
