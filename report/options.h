/* options.h: the options of heapline-report, each declared once, and what they set. */
#ifndef HL_REPORT_OPTIONS_H
#define HL_REPORT_OPTIONS_H

#include "report/write/exporters.h"

struct hl_export_request {
	const struct hl_flag *option;
	const char *path;
};

/* It borrows from argv. */
struct hl_command {
	struct hl_report_options options;
	struct hl_string_list inputs, rule_files, thread_rule_files;
	HL_ARRAY(struct hl_export_request) exports;
	unsigned needs;       /* of all of them */
	uint64_t interval_ns; /* 0 unless it was given */
	bool wants_watch, wants_help, wants_version;
	const char *massif_option; /* the name of one that was given, or NULL */
};

enum hl_value_form {
	HL_NO_VALUE,
	HL_VALUE,
	HL_BOOLEAN, /* the value may be left out, as may the next */
	HL_LIMIT,
};

struct hl_flag {
	const char *name;
	char letter;
	enum hl_value_form form;
	const char *placeholder, *help;
	/* `value` is NULL if there is none. */
	int (*apply)(struct hl_command *, const struct hl_flag *, const char *value, struct hl_error *);
	size_t field;        /* its offset in the command */
	int detail;          /* the lowest number, or the cost of a budget */
	unsigned needs;      /* of an output: enum hl_need */
	const char *implied; /* a limit that is left out */
	hl_writer *write;
	hl_checker *check;
};

/* In the order of --help. A row without a name is a heading. */
extern const struct hl_flag hl_report_option_table[];
extern const size_t hl_report_option_count;

/* The word itself, unless it is "-". */
const char *hl_path_of_input(const char *word);

struct hl_command hl_command_defaults(void);
void hl_command_free(struct hl_command *command);

#endif
