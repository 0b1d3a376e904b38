/* exports.h: the files that a run may write beside its record at exit.
 *
 * People give the same names to files that they make by hand, such as a pack to compare later runs with. So
 * the run lists its own in NAME.hlfiles, with their sizes and times, and a new run removes only those. No
 * malloc. One thread at a time. */
#ifndef HL_COMMON_RUN_EXPORTS_H
#define HL_COMMON_RUN_EXPORTS_H

#include "common/options/options.h"

struct hl_exit_export {
	const char *suffix;
	const char *flag;     /* of heapline-report; NULL if the library writes the file */
	const char *marks[2]; /* text near the start of a file that heapline wrote */
	enum hl_option_id option;
	bool needs_stacks;
};

enum { HL_EXPORT_COUNT = 6 };
extern const struct hl_exit_export hl_exports[HL_EXPORT_COUNT];

#define HL_CONFIG_HEADING "; heapline's settings for the record beside this file.\n"

/* Whether there is no file, or one of this kind that heapline wrote. */
bool hl_export_may_replace(const struct hl_exit_export *export, const char *path);

/* Writes NAME.hlfiles. Bit N of `written` stands for hl_exports[N]. Returns 0 or a negative errno. */
int hl_exports_list(const char *record, unsigned written);
/* Moves the listed files that have not changed to lie beside the record `to`. NULL removes them. */
void hl_exports_move(const char *record, const char *to);

#endif
