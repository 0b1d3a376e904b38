/* names.h: the functions, files and lines that all processes of a page share. A line is a function with
 * a line number, and stands for all frames that have both. Indexes count from 0. */
#ifndef HL_WRITE_HTML_NAMES_H
#define HL_WRITE_HTML_NAMES_H

#include "report/util/emitter.h"
#include "report/write/labels.h"

struct hl_html_function {
	struct hl_html_function_key {
		const char *name;
		const char *module; /* only without a file */
		uint32_t file;      /* an index + 1, or 0 */
		uint16_t kind;      /* enum hl_code_kind */
		uint16_t is_marker;
	} key;
	const char *short_name;
	const char *module; /* where it was first seen */
	bool is_installed;  /* Python code of a package */
	bool is_address;    /* the name is an address, after the module's name if there is one */
	bool is_own_code;   /* --own-code names it as the user's */
};

struct hl_html_line {
	struct hl_html_line_key {
		uint32_t function, number, old;
	} key;
	const char *module;   /* where it was first seen */
	uint32_t blamed_line; /* the id of its blamed line, from 1; 0 for a gap */
	double heat;          /* the greatest weight of a node with this line: see stacks.c */
};

struct hl_html_names {
	bool shorten;
	struct hl_strings strings;
	struct hl_set files; /* of const char * */
	struct hl_set functions, lines, blamed_lines;
	struct hl_set frames; /* the line of each frame seen so far */
};

struct hl_html_names hl_html_names_new(bool shorten);
void hl_html_names_free(struct hl_html_names *names);

/* The frame's strings must outlive the names. */
uint32_t hl_html_line_of(struct hl_html_names *names, const struct hl_frame *frame, double heat);
/* The line for calls that were left out of a stack. If `is_runtime`, it is folded like a runtime frame. */
uint32_t hl_html_gap_line(struct hl_html_names *names, bool is_runtime);

/* As members of a block. */
void hl_html_names_write(const struct hl_html_names *names, struct hl_emitter *out);

#endif
