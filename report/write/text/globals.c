/* The table of --globals. */
#include "report/write/text/text.h"

#include <sys/param.h>

enum { USUAL_ROWS = 20 };

void hl_text_write_globals(struct hl_printer *out, const struct hl_view *view)
{
	static const char *const kinds[] = { "", "constant", "per thread" };
	const struct hl_globals *globals = &view->globals;
	size_t shown = MIN(globals->largest.count, hl_printer_rows(out, USUAL_ROWS));

	if (globals->count)
		hl_print_heading(out, "Global variables: %s writable, %s constant, and %s for each thread",
		                 hl_size(globals->bytes[HL_VARIABLE_WRITABLE]).text,
		                 hl_size(globals->bytes[HL_VARIABLE_CONSTANT]).text,
		                 hl_size(globals->bytes[HL_VARIABLE_THREAD_LOCAL]).text);
	else
		hl_print_heading(out, "Global variables: none are known");
	for (size_t i = 0; i < shown; i++) {
		const struct hl_variable *variable = &globals->largest.items[i];
		hl_print_put(out, HL_ACCENT, "%12s", hl_size(variable->bytes).text);
		hl_print_put(out, HL_FAINT, " %-10s", kinds[variable->kind]);
		hl_text_write_frame(out, &(struct hl_frame){ variable->name, variable->file, variable->module,
		                                             .line = variable->line });
	}
	hl_print_more(out, (size_t)globals->count, shown, HL_SEE_ROWS);
	for (size_t i = 0; i < globals->caveats.count; i++)
		hl_print_wrap(out, HL_WARNING, "%s", globals->caveats.items[i]);
}
