#include "report/write/labels.h"

#include "report/analyse/blame/runtime.h"
#include "report/symbols/demangle.h"
#include "report/util/escape.h"
#include "report/util/memory.h"
#include "report/util/path.h"
#include "report/util/terminal.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_SHORT_NAME = 200 };

/* For a frame without a function: its address, or why the stack ends. Not escaped. */
static char *name_of_unnamed(const struct hl_frame *frame)
{
	static const char *const markers[] = {
		[HL_MARKER_CUT] = "(outer frames cut off)",
		[HL_MARKER_BROKEN] = "(callers unknown)",
		[HL_MARKER_UNRECORDED] = "(no stack recorded)",
		[HL_MARKER_INHERITED] = "(inherited at fork)",
		[HL_MARKER_NO_PYTHON] = "(outside Python code)",
		[HL_MARKER_GAP] = HL_GAP_LABEL,
	};
	const char *module = frame->module ? hl_path_name(frame->module) : NULL;

	if (frame->marker)
		return hl_copy(markers[frame->marker]);
	if (frame->address && module)
		return hl_format("%s%c0x%" PRIx64, module, frame->absolute ? '@' : '+', frame->address);
	if (frame->address)
		return hl_format("0x%" PRIx64, frame->address);
	return module ? hl_format("(somewhere in %s)", module) : hl_copy("(unknown)");
}

static char *where_of(const struct hl_frame *frame)
{
	const char *source = frame->file ? frame->file : frame->module;

	if (frame->file && frame->line)
		return hl_format(" (%s:%u%s)", hl_path_source_name(frame->file), frame->line,
		                 frame->old ? ", old build" : "");
	if (frame->function && source)
		return hl_format(" (%s)", hl_path_source_name(source));
	return hl_copy(frame->old ? " (old build)" : "");
}

static char *take_escaped(char *raw, size_t limit)
{
	char *text = hl_escape_unprintable(raw, limit);

	free(raw);
	return text;
}

static bool is_shortened(const struct hl_frame *frame, bool shorten)
{
	return (shorten || frame->generic) && frame->priority == HL_PRIORITY_NATIVE;
}

struct hl_label hl_label_of(const struct hl_frame *frame, bool shorten)
{
	char *name = !frame->function               ? name_of_unnamed(frame)
	             : is_shortened(frame, shorten) ? hl_short_name(frame->function)
	                                            : hl_copy(frame->function);

	return (struct hl_label){ take_escaped(name, shorten ? MAX_SHORT_NAME : SIZE_MAX),
		                  take_escaped(where_of(frame), SIZE_MAX) };
}

void hl_label_free(struct hl_label *label)
{
	free(label->name);
	free(label->where);
}

size_t hl_label_columns(const struct hl_label *label)
{
	return hl_terminal_columns(label->name) + hl_terminal_columns(label->where);
}

/* The name without its outermost scope, or NULL. A lambda or an operator keeps one scope, as its own name
 * says nothing. */
static const char *next_scope(const char *name)
{
	const char *colons = strstr(name, "::");

	return colons && colons[2] != '{' && !hl_starts_with(colons, "::operator") ? colons + 2 : NULL;
}

void hl_label_fit(struct hl_label *label, size_t columns)
{
	const size_t beside = strlen("...") + hl_terminal_columns(label->where);
	const char *kept = label->name;

	if (hl_label_columns(label) <= columns ||
	    *kept == '{') /* a leading '{' is a lambda, whose scopes name its caller */
		return;
	while (hl_terminal_columns(kept) + beside > columns && next_scope(kept))
		kept = next_scope(kept);
	if (kept > label->name + strlen("...")) {
		char *shorter = hl_format("...%s", kept);
		free(label->name);
		label->name = shorter;
	}
}

/* The length of "operator<<", "operator->" and the like at `at`, or else 0. */
static size_t angled_operator_length(const char *at)
{
	const size_t keyword = strlen("operator");

	if (!hl_starts_with(at, "operator") || !at[keyword] || !strchr("<>-", at[keyword]))
		return 0;
	return keyword + strspn(at + keyword, "<>=-");
}

char *hl_without_template_arguments(const char *function)
{
	if (*function == '<') /* Rust's "<Type as Trait>::method" would lose its subject */
		return hl_short_name(function);

	char *name = hl_copy(function), *end = name;
	size_t depth = 0;

	for (const char *at = function; *at;) {
		size_t length = hl_starts_with(at, "->") ? 2 : angled_operator_length(at);
		bool opens = !length && *at == '<', closes = !length && *at == '>' && depth;
		length += !length;
		depth -= closes;
		if (!depth)
			end = mempcpy(end, at, length);
		depth += opens;
		at += length;
	}
	if (depth) /* some '<' was a comparison */
		memcpy(name, function, strlen(function) + 1);
	else
		*end = '\0';
	return name;
}

char *hl_function_name(const struct hl_frame *frame, bool shorten)
{
	if (!frame->function)
		return name_of_unnamed(frame);
	return is_shortened(frame, shorten) ? hl_without_template_arguments(frame->function)
	                                    : hl_copy(frame->function);
}

enum hl_code_kind hl_code_kind_of(const struct hl_frame *frame)
{
	if (hl_frame_is_runtime(frame))
		return HL_CODE_RUNTIME;
	if (frame->priority != HL_PRIORITY_NATIVE)
		return HL_CODE_PYTHON;
	return frame->function ? HL_CODE_OWN : HL_CODE_UNKNOWN;
}

uint32_t hl_line_to_export(const struct hl_frame *frame)
{
	return frame->old ? 0 : frame->line;
}
