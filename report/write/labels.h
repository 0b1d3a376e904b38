/* labels.h: frames as people read them. Results are to be freed. */
#ifndef HL_WRITE_LABELS_H
#define HL_WRITE_LABELS_H

#include "report/model/stacks.h"

struct hl_label {
	char *name;  /* the function, or what stands for it */
	char *where; /* " (file:line)", " (module)", or empty */
};

/* Escaped. `shorten` leaves out parameters and template arguments. */
struct hl_label hl_label_of(const struct hl_frame *frame, bool shorten);
void hl_label_free(struct hl_label *label);
size_t hl_label_columns(const struct hl_label *label);

/* Replaces outer scopes by "...", until the label fits or only the function's own name is left. */
void hl_label_fit(struct hl_label *label, size_t columns);

/* For an export, which must tell overloads apart: `shorten` leaves out only template arguments. Not
 * escaped. */
char *hl_function_name(const struct hl_frame *frame, bool shorten);

/* The frame's line, or 0 for a line of the old build. Other tools would show its costs beside whatever the
 * new source has there. */
uint32_t hl_line_to_export(const struct hl_frame *frame);

/* Replaces each outermost <...> by <>. */
char *hl_without_template_arguments(const char *function);

/* What a frame is coloured by. */
enum hl_code_kind { HL_CODE_OWN, HL_CODE_PYTHON, HL_CODE_RUNTIME, HL_CODE_UNKNOWN };

enum hl_code_kind hl_code_kind_of(const struct hl_frame *frame);

#endif
