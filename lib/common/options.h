/* options.h: every option, declared once. The library's variables, the launcher's -O and --help, and the man
 * page all come from this table. */
#ifndef HL_COMMON_OPTIONS_H
#define HL_COMMON_OPTIONS_H

#include "common/text.h"

enum hl_option_type { HL_TYPE_BOOL, HL_TYPE_COUNT, HL_TYPE_SIZE, HL_TYPE_CHOICE, HL_TYPE_PATH };

/* X(id, which gives the variable; key; type; default; help; further fields of struct hl_option) */
#define HL_OPTIONS(X) \
	X(OUTPUT_NAME, "output:name", HL_TYPE_PATH, "", \
	  "The record's file. %p is the pid, %r the rank, %h the host and %e the program. As in MALT, %1 " \
	  "is " \
	  "the program, %2 the rank or else the pid, and %3 the extension", \
	  .short_variable = "HEAPLINE_OUTPUT") \
	X(OUTPUT_SNAPSHOT, "output:snapshot", HL_TYPE_BOOL, "true", \
	  "Write the record at start and as the peak grows, not only at exit", \
	  .short_variable = "HEAPLINE_SNAPSHOT") \
	X(OUTPUT_VERBOSITY, "output:verbosity", HL_TYPE_CHOICE, "default", \
	  "What goes to stderr: nothing; the summary line and warnings; or also each process's line, " \
	  "allocator and files", \
	  .choices = "silent|default|verbose") \
	X(OUTPUT_CHILD_THRESHOLD, "output:child-threshold", HL_TYPE_SIZE, "1M", \
	  "Peak from which a descendant prints a summary line, and an image replaced by exec is kept") \
	X(OUTPUT_STORAGE, "output:storage", HL_TYPE_CHOICE, "auto", \
	  "Keep the profile in a mapping of its file, or in memory and write it out now and then. auto " \
	  "maps " \
	  "it on local file systems", \
	  .choices = "auto|mapped|unmapped") \
	X(STACK_ENABLED, "stack:enabled", HL_TYPE_BOOL, "false", \
	  "Record stacks and write the profile. The launcher turns this on") \
	X(STACK_DEPTH, "stack:depth", HL_TYPE_COUNT, "256", \
	  "Innermost frames kept of each stack. A cut stack is marked", .min = 1, .max = 16384) \
	X(TIME_ENABLED, "time:enabled", HL_TYPE_BOOL, "true", \
	  "Keep a timeline of the heap, RSS, virtual size and calls") \
	X(TIME_POINTS, "time:points", HL_TYPE_COUNT, "512", \
	  "Most points on the timeline, however long the run", .min = 8, .max = 65536) \
	X(DISTR_ALLOC_SIZE, "distr:alloc-size", HL_TYPE_BOOL, "true", \
	  "Keep a histogram of requested sizes: exact up to 4 KiB, in fine buckets above") \
	X(C_MMAP, "c:mmap", HL_TYPE_BOOL, "true", \
	  "Record the program's own mmap, mremap and munmap with their stacks, apart from the heap")

#define HL_OPTION_ID(id, ...) HL_OPT_##id,
enum hl_option_id { HL_OPTIONS(HL_OPTION_ID) HL_OPTION_COUNT };

/* The value of a choice is its position. */
enum hl_verbosity { HL_SILENT, HL_NORMAL, HL_VERBOSE };
enum hl_storage { HL_STORAGE_AUTO, HL_STORAGE_MAPPED, HL_STORAGE_UNMAPPED };

struct hl_option {
	const char *variable;
	const char *key;
	enum hl_option_type type;
	const char *fallback;
	const char *help;
	const char *short_variable; /* wins over `variable` */
	const char *choices;        /* separated by | */
	uint64_t min, max;          /* of a count */
};

extern const struct hl_option hl_options[HL_OPTION_COUNT];

/* Ignores case, - and _. NULL if there is no such key. */
const struct hl_option *hl_option_find(const char *key);

/* A path's value is its length. An empty boolean or size is 0. */
bool hl_option_parse(const struct hl_option *option, const char *string, uint64_t *value);

/* What a good value looks like: "true or false". */
void hl_option_describe_values(struct hl_text *text, const struct hl_option *option);

/* The option's text in `environment`, or NULL. *variable is the name that gave it. */
const char *hl_option_lookup(const struct hl_option *option, char *const *environment, const char **variable);

/* getenv for any environment. */
const char *hl_environment_get(char *const *environment, const char *name);

#endif
