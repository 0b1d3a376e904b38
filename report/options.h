/* options.h: the options of heapline-report, each declared once, the command that they make, and the steps of
 * running that command which main.c calls. */
#ifndef HL_REPORT_OPTIONS_H
#define HL_REPORT_OPTIONS_H

#include "report/analyse/view/settings.h"
#include "report/write/exporters.h"

struct hl_export_request {
	const struct hl_flag *option;
	const char *path;
};

/* A parsed command line. It points into argv. */
struct hl_command {
	struct hl_report_options options;
	struct hl_string_list inputs, rule_files, thread_rule_files;
	HL_ARRAY(struct hl_export_request) exports;
	unsigned needs;       /* enum hl_need, of all exports together */
	uint64_t interval_ns; /* 0 unless it was given */
	bool wants_watch, wants_help, wants_version;
	const char *massif_option; /* the name of the last --massif-* option that was given, or NULL */
};

enum hl_value_form {
	HL_NO_VALUE,
	HL_VALUE,
	HL_BOOLEAN, /* the value may be left out, and is then 1 */
	HL_LIMIT,   /* a number that may be left out, and is then the option's `implied` */
};

/* One use of an option on the command line. */
struct hl_argument {
	const struct hl_flag *option;
	const char *value; /* NULL if there is none */
	struct hl_command *command;
	struct hl_error *error;
};

struct hl_flag {
	const char *name;
	char letter;
	enum hl_value_form form;
	const char *placeholder, *help;
	int (*apply)(const struct hl_argument *);
	size_t field;                       /* the offset in struct hl_command of what the option sets */
	const char *implied;                /* for HL_LIMIT */
	int lowest;                         /* for a number */
	enum hl_metric metric;              /* for a budget */
	const struct hl_exporter *exporter; /* for an export */
};

/* In the order of --help. A row without a name is a heading. */
extern const struct hl_flag hl_report_option_table[];
extern const size_t hl_report_option_count;

/* "/dev/stdin" for "-", and else the word itself. */
const char *hl_path_of_input(const char *word);

struct hl_command hl_command_defaults(void);
void hl_command_free(struct hl_command *command);

/* arguments.c: reads the command line, and refuses what makes no sense. Free the command after a failure
 * too. */
int hl_command_parse(struct hl_command *command, int argc, char **argv, struct hl_error *error);
/* checks.c: refuses what these inputs cannot give, before anything is written, so that no file changes. */
int hl_command_check(const struct hl_command *command, struct hl_report *report, struct hl_error *error);
/* watch.c: shows a running process again and again, until it ends or the user quits. On failure the causes
 * are in the report's run.diagnostics. */
int hl_watch(const struct hl_command *command, struct hl_report *report);
/* help.c: prints --help. The shell completions parse its lines. */
void hl_print_report_help(FILE *stream);

#endif
