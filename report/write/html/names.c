#include "report/write/html/names.h"

#include "report/analyse/blame/blamed_frame.h"
#include "report/analyse/blame/runtime.h"
#include "report/util/path.h"

#include <sys/param.h>

struct known_frame {
	struct hl_frame key;
	uint32_t line; /* its id, or 0 */
};

struct hl_html_names hl_html_names_new(bool shorten)
{
	return (struct hl_html_names){
		.shorten = shorten,
		.files = HL_SET(const char *, const char *),
		.functions = HL_SET(struct hl_html_function_key, struct hl_html_function),
		.lines = HL_SET(struct hl_html_line_key, struct hl_html_line),
		.blamed_lines = HL_SET(struct hl_line_key, struct hl_line_key),
		.frames = HL_SET(struct hl_frame, struct known_frame),
	};
}

void hl_html_names_free(struct hl_html_names *names)
{
	hl_strings_free(&names->strings);
	hl_set_clear(&names->files);
	hl_set_clear(&names->functions);
	hl_set_clear(&names->lines);
	hl_set_clear(&names->blamed_lines);
	hl_set_clear(&names->frames);
}

static uint32_t add_function(struct hl_html_names *names, const struct hl_frame *frame)
{
	char *name = hl_function_name(frame, names->shorten);
	struct hl_html_function_key key = {
		.name = hl_intern(&names->strings, name),
		.module = frame->file ? NULL : frame->module,
		.file = frame->file ? hl_set_add(&names->files, &frame->file) : 0,
		.kind = hl_frame_may_be_startup(frame) ? HL_CODE_RUNTIME : hl_code_kind_of(frame),
		.is_marker = frame->marker != HL_MARKER_NONE,
	};
	uint32_t id = hl_set_add(&names->functions, &key);
	struct hl_html_function *function = hl_set_at(&names->functions, id);

	if (!function->short_name) {
		struct hl_label label = hl_label_of(frame, names->shorten);
		function->short_name = hl_intern(&names->strings, label.name);
		function->module = frame->module;
		function->is_address = !frame->function && !frame->marker && frame->address;
		function->is_own_code = frame->owner == HL_OWNER_USER;
		function->is_installed =
			frame->priority != HL_PRIORITY_NATIVE && frame->priority < HL_PRIORITY_STRING;
		hl_label_free(&label);
	}
	free(name);
	return id - 1;
}

uint32_t hl_html_line_of(struct hl_html_names *names, const struct hl_frame *frame, double heat)
{
	struct known_frame *known = hl_set_entry(&names->frames, frame);

	if (!known->line)
		known->line =
			hl_set_add(&names->lines, &(struct hl_html_line_key){ add_function(names, frame),
		                                                              frame->line, frame->old });

	struct hl_html_line *line = hl_set_at(&names->lines, known->line);
	line->heat = MAX(line->heat, heat);
	if (!line->blamed_line) {
		struct hl_line_key key = hl_line_key_of(frame);
		line->blamed_line = hl_set_add(&names->blamed_lines, &key);
	}
	if (!line->module)
		line->module = frame->module;
	return known->line - 1;
}

uint32_t hl_html_gap_line(struct hl_html_names *names, bool is_runtime)
{
	struct hl_html_function_key key = { hl_intern(&names->strings, "(small calls, joined)"),
		                            .kind = is_runtime ? HL_CODE_RUNTIME : HL_CODE_UNKNOWN,
		                            .is_marker = !is_runtime };
	uint32_t id = hl_set_add(&names->functions, &key);

	((struct hl_html_function *)hl_set_at(&names->functions, id))->short_name = key.name;
	return hl_set_add(&names->lines, &(struct hl_html_line_key){ .function = id - 1 }) - 1;
}

static void write_function(struct hl_emitter *out, const struct hl_html_function *function)
{
	static const char *const kinds[] = { [HL_CODE_OWN] = "native",
		                             [HL_CODE_PYTHON] = "python",
		                             [HL_CODE_RUNTIME] = "runtime",
		                             [HL_CODE_UNKNOWN] = "unnamed" };
	const char *module = function->module;

	hl_emit_array(out, NULL);
	hl_emit_string(out, NULL, function->short_name);
	hl_emit_string(out, NULL, function->key.name == function->short_name ? NULL : function->key.name);
	hl_emit_string(out, NULL, function->key.is_marker ? "marker" : kinds[function->key.kind]);
	hl_emit_int(out, NULL, (int64_t)function->key.file - 1);
	hl_emit_string(out, NULL, module && function->key.file ? hl_path_name(module) : module);
	hl_emit_bool(out, NULL, function->is_installed);
	hl_emit_bool(out, NULL, function->is_own_code);
	hl_emit_bool(out, NULL, function->is_address);
	hl_emit_end_array(out);
}

void hl_html_names_write(const struct hl_html_names *names, struct hl_emitter *out)
{
	hl_emit_array(out, "files");
	for (size_t id = 1; id <= names->files.count; id++)
		hl_emit_string(out, NULL, *(const char **)hl_set_at(&names->files, id));
	hl_emit_end_array(out);
	hl_emit_array(out, "functions");
	for (size_t id = 1; id <= names->functions.count; id++)
		write_function(out, hl_set_at(&names->functions, id));
	hl_emit_end_array(out);
	hl_emit_array(out, "lines");
	for (size_t id = 1; id <= names->lines.count; id++) {
		const struct hl_html_line *line = hl_set_at(&names->lines, id);
		hl_emit_int(out, NULL, line->key.function);
		hl_emit_int(out, NULL, line->key.number);
		hl_emit_int(out, NULL, line->key.old);
		hl_emit_int(out, NULL, line->blamed_line);
	}
	hl_emit_end_array(out);
}
