/* diagnostics.h: what heapline-report can find wrong with a run, and whether that keeps a budget from
 * passing. Code decides by a diagnostic's code and row, never by its text.
 *
 * To add a diagnostic, add a row at the end of HL_DIAGNOSTICS and raise it with HL_DIAGNOSE. To add a kind of
 * loss that the library marks in a profile, add a row to `loss_rows` in diagnostics.c. */
#ifndef HL_MODEL_DIAGNOSTICS_H
#define HL_MODEL_DIAGNOSTICS_H

#include "report/util/error.h"

#include <stdint.h>

/* In the order in which reports and packs list them. */
enum hl_severity {
	HL_SEVERITY_ERROR,   /* on stderr: an input is skipped, or the command fails */
	HL_SEVERITY_NOTE,    /* on stderr: which files are used and which are not */
	HL_SEVERITY_WARNING, /* at the head of the report: this may be only a part of the run, or another */
	HL_SEVERITY_COUNT
};

/* Packs store a row's index as its code, so never remove or reorder rows. */
#define HL_DIAGNOSTICS(X) /* code, severity, whether it blocks a budget, text */ \
	/* For messages from a pack that has no code for them, or an unknown one. */ \
	X(HL_DIAG_PACKED_ERROR, ERROR, true, "%s") \
	X(HL_DIAG_PACKED_NOTE, NOTE, false, "%s") \
	X(HL_DIAG_PACKED_WARNING, WARNING, true, "%s") \
	X(HL_DIAG_UNKNOWN_NOTE, NOTE, true, "%s") \
	/* Finding and reading a run's files. */ \
	X(HL_DIAG_FIRST_MISSING, NOTE, true, "%s is missing, so only the processes in %s are shown") \
	X(HL_DIAG_DISK_FULL, WARNING, true, \
	  "processes are missing: the disk was nearly full when they started, so heapline made no files " \
	  "for them") \
	X(HL_DIAG_BAD_FILE, ERROR, true, "%s") \
	X(HL_DIAG_BAD_FOLDER, ERROR, true, "cannot read %s: %s") \
	X(HL_DIAG_EMPTY_FOLDER, ERROR, true, "%s holds no heapline record or profile") \
	X(HL_DIAG_NEWER_RUN, WARNING, true, \
	  "this may not be the latest run: %s holds newer files of another. To see those, name that folder") \
	X(HL_DIAG_OTHER_RUNS, NOTE, false, "%s holds %s file%s of other runs, not used here") \
	X(HL_DIAG_ALSO_IN_PACK, NOTE, false, \
	  "a pack and another input have %s process%s in common, counted once") \
	X(HL_DIAG_PROFILE_NOT_BEGUN, NOTE, false, "%s is still empty: the process had only begun") \
	X(HL_DIAG_PROFILE_OF_OTHER_PID, NOTE, false, "%s is not used: it is of pid %d on %s, and %s is not") \
	X(HL_DIAG_PROFILE_OF_OTHER_RUN, NOTE, false, \
	  "%s is not used: it is damaged, or of another run than %s") \
	X(HL_DIAG_PROFILE_EMPTIED, NOTE, false, \
	  "%s is not used: it was emptied or rotated, and no rotated file beside it can be read as this " \
	  "process's") \
	X(HL_DIAG_PROFILE_COPIED, NOTE, false, \
	  "%s is not used: it was emptied. %s has this process's stacks up to then: name it to see them") \
	X(HL_DIAG_PROFILE_ROTATED, NOTE, false, "%s was rotated, so this process's stacks are from %s") \
	X(HL_DIAG_RECORD_ROTATED, NOTE, false, "%s was rotated, so the record is from %s") \
	X(HL_DIAG_ROTATED_UNUSED, NOTE, false, \
	  "%s is not used: it is a rotated file of pid %d. Name it to see it") \
	/* Other tools' files. */ \
	X(HL_DIAG_IMPORT_CUT, WARNING, true, \
	  "%s is cut short, or is still being written: it is read up to line %ju, and the figures end " \
	  "there") \
	X(HL_DIAG_IMPORT_LACKS_EXIT, WARNING, true, \
	  "%s ends before the program's exit, so its last calls are missing: the program was killed or " \
	  "called _exit or exec, or heaptrack failed") \
	X(HL_DIAG_IMPORT_UNKNOWN_LINES, WARNING, true, \
	  "%s has %s line%s of an unknown kind, from line %ju on: skipped") \
	X(HL_DIAG_IMPORT_WRONG_TOTALS, WARNING, true, \
	  "%s: the totals of %s scope%s are not the sums of their parts. The sums are used.") \
	/* The command. */ \
	X(HL_DIAG_NO_SUCH_PROCESS, ERROR, true, "no process has %s %d") \
	X(HL_DIAG_NO_SUCH_RANK_AND_PID, ERROR, true, "no process has rank %d and pid %d") \
	X(HL_DIAG_WATCH_OF_IMPORT, ERROR, true, "--watch needs heapline's own files, and %s is %s") \
	X(HL_DIAG_WATCH_OUTPUT, ERROR, true, "cannot write to standard output: %s") \
	/* The job. A list of ranks is appended to the text of each HL_DIAG_RANKS_*. */ \
	X(HL_DIAG_DESCENDANTS_MISSING, WARNING, true, \
	  "%s had %u other process%s in its .procs folder, and %zu could be read.") \
	X(HL_DIAG_JOBS_MIXED, WARNING, true, "records of %s jobs are mixed: %s%s") \
	X(HL_DIAG_RANKS_MISSING, WARNING, true, "missing from the files that were read") \
	X(HL_DIAG_RANKS_NEVER_SEEN, WARNING, true, "never seen by heapline, or could not write") \
	X(HL_DIAG_RANKS_CRASHED, WARNING, true, "crashed, so the peak may have been higher") \
	X(HL_DIAG_RANKS_SIGPIPE, WARNING, true, "ended by SIGPIPE, so the peak may have been higher") \
	X(HL_DIAG_RANKS_GONE, WARNING, true, "gone, and not known to have exited") \
	X(HL_DIAG_RANKS_KILLED, WARNING, true, "killed or crashed, so the peak may have been higher") \
	X(HL_DIAG_RANKS_UNFINISHED, WARNING, true, \
	  "did not exit, so killed or still running on another host") \
	X(HL_DIAG_RANKS_RUNNING, WARNING, true, "still running") \
	X(HL_DIAG_RANKS_IN_TWO_RUNS, WARNING, true, "two files with one rank, such as %s and %s") \
	X(HL_DIAG_RANKS_SHARED, WARNING, true, "claimed by several processes, and shown as the heaviest") \
	X(HL_DIAG_RANKS_OF_OLDER_LAUNCH, WARNING, true, \
	  "different launches are mixed, with files from before the newest") \
	X(HL_DIAG_RANKS_RESTARTED, WARNING, true, \
	  "started by more than one launch, and shown as the heaviest")

#define HL_AS_CODE(code, ...) code,
enum hl_diagnostic_code { HL_DIAGNOSTICS(HL_AS_CODE) HL_DIAG_COUNT };

/* Each text is also a constant of its own, so that the compiler checks the arguments of HL_DIAGNOSE. */
#define HL_AS_TEXT(code, severity, blocks_budget, text) static const char code##_TEXT[] = text;
HL_DIAGNOSTICS(HL_AS_TEXT)

extern const struct hl_diagnostic_row {
	enum hl_severity severity;
	bool blocks_budget; /* figures may be missing, so no budget can be shown to hold */
	const char *text;
} hl_diagnostic_rows[HL_DIAG_COUNT];

/* All zero is an empty list. It owns the texts. */
struct hl_diagnostics {
	struct hl_diagnostic {
		enum hl_diagnostic_code code;
		char *text;
	} * items;
	size_t count, capacity;
};

/* Adds a diagnostic. The further arguments are those of the row's text. */
#define HL_DIAGNOSE(list, code, ...) HL_PUSH(*(list), { code, hl_format(code##_TEXT, ##__VA_ARGS__) })

static inline enum hl_severity hl_diagnostic_severity(const struct hl_diagnostic *diagnostic)
{
	return hl_diagnostic_rows[diagnostic->code].severity;
}

bool hl_diagnostics_have(const struct hl_diagnostics *list, enum hl_diagnostic_code code);
size_t hl_diagnostics_count(const struct hl_diagnostics *list, enum hl_severity severity);
/* Adds the diagnostics of one severity to `to`, with `prefix` before each text. */
void hl_diagnostics_copy(struct hl_diagnostics *to, const struct hl_diagnostics *from,
                         enum hl_severity severity, const char *prefix);
/* Adds the texts of one severity to `texts`, for display. */
void hl_diagnostics_texts(const struct hl_diagnostics *list, enum hl_severity severity,
                          struct hl_string_list *texts);
void hl_diagnostics_free(struct hl_diagnostics *list);

/* Which totals a loss makes wrong. Each extent includes those before it. */
enum hl_loss_extent {
	HL_LOSES_STACKS,   /* none: a call that lost only its stack is still counted */
	HL_LOSES_BYTES,    /* peak and live bytes */
	HL_LOSES_CALLS,    /* the number of allocations too */
	HL_LOSES_PROCESSES /* RSS too */
};

/* A way in which a profile holds less than its process did. */
struct hl_loss_row {
	uint32_t losses, flags; /* its bit, in one of these two fields of the profile's header */
	enum hl_loss_extent extent;
	const char *caveat;  /* whole sentences, for the process's report */
	const char *blocker; /* follows the process's name, for a budget; NULL with HL_LOSES_STACKS */
};

/* `losses` and `flags` are those of a profile's header. Returns its next loss after `previous`, or its first
 * after NULL. Returns NULL at the end. */
const struct hl_loss_row *hl_loss_next(uint32_t losses, uint32_t flags, const struct hl_loss_row *previous);
/* The blocker of the profile's gravest loss of at least that extent, or NULL. */
const char *hl_loss_blocker(uint32_t losses, uint32_t flags, enum hl_loss_extent extent);

#endif
