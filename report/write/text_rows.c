#include "report/write/text.h"

#include "report/symbols/demangle.h"
#include "report/util/escape.h"
#include "report/util/figures.h"
#include "report/util/path.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NAME_WIDTH = 100 };

/* To be freed. */
static char *describe(const struct hl_frame *frame)
{
	static const char *const markers[] = {
		[HL_MARKER_CUT] = "(outer frames cut off)",
		[HL_MARKER_BROKEN] = "(callers unknown)",
		[HL_MARKER_UNRECORDED] = "(no stack recorded)",
		[HL_MARKER_INHERITED] = "(inherited at fork)",
	};
	const char *module = frame->module ? hl_path_name(frame->module) : NULL;
	char *name, *description;

	if (frame->marker)
		return hl_copy(markers[frame->marker]);
	if (frame->function) {
		char *short_name = hl_short_name(frame->function);
		name = hl_escape_unprintable(short_name, MAX_NAME_WIDTH);
		free(short_name);
	} else if (frame->address) {
		name = hl_format("%s%s0x%" PRIx64, module ? module : "", module ? "+" : "", frame->address);
	} else {
		name = hl_copy("(unknown)");
	}
	if (frame->file && frame->line)
		description = hl_format("%s (%s:%u)", name, hl_path_name(frame->file), frame->line);
	else if (frame->function && module)
		description = hl_format("%s (%s)", name, frame->file ? hl_path_name(frame->file) : module);
	else
		return name;
	free(name);
	return description;
}

static void write_callers(const struct hl_blame_row *row, FILE *out)
{
	char *line = row->by_callers < row->by_all
	                     ? hl_format("%s from", hl_share(row->by_callers, row->by_all).text)
	                     : hl_copy("from");

	for (size_t i = 0; i < row->caller_count; i++) {
		char *caller = describe(&row->callers[i]),
		     *longer = hl_format("%s%s%s", line, i ? " < " : " ", caller);
		free(caller);
		free(line);
		line = longer;
	}
	hl_print_line(out, "%16s%s", "", line);
	free(line);
}

void hl_text_write_row(const struct hl_blame_row *row, const char *figures, FILE *out)
{
	char *place = describe(&row->place);

	hl_print_line(out, "%s  %s", figures, place);
	free(place);
	if (row->caller_count)
		write_callers(row, out);
}

void hl_text_write_others(const struct hl_ranking *ranking, const char *figures, FILE *out)
{
	if (ranking->other_places)
		hl_print_line(out, "%s  in %s other place%s", figures, hl_count(ranking->other_places).text,
		              hl_plural(ranking->other_places));
}
