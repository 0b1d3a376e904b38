/* ending.h: how a process ended, as far as it or its parent has told, and the words for that. */
#ifndef HL_MODEL_ENDING_H
#define HL_MODEL_ENDING_H

#include "report/util/figures.h"

#include <stdbool.h>
#include <stdint.h>

struct hl_process;

/* All zero if nobody has told. */
struct hl_exit {
	bool has_status;
	uint8_t status;
	uint8_t signal; /* that ended it, or 0 */
	bool by_parent; /* its parent, or an earlier ancestor, sent that signal */
	/* ru_maxrss as its parent got it, or 0. It is an upper limit of its VmHWM, since it also covers the
	 * parent's RSS at the fork, and the descendants that it waited for. */
	int64_t max_rss_bytes;
	bool is_own_rss; /* neither of those was as high, so it is the VmHWM */
};

/* The children of a process for which the run has no record, with all that ran below them. */
struct hl_unseen_children {
	uint32_t count;
	uint32_t of_unknown_size; /* among those: nobody waited for them, or they still run */
	int64_t peak_rss_bytes;   /* the highest among the others */
	bool is_estimate;         /* that is from page faults, or may be a sibling's */
	char *name;               /* of the largest, or else of one of unknown size; NULL if unknown */
};

/* A process's exit_state says whether it finished its files. This adds what is known of the cause. */
enum hl_end {
	HL_END_EXITED,
	HL_END_RUNNING,
	HL_END_REPLACED,
	HL_END_BY_PARENT,
	HL_END_BY_PIPE, /* SIGPIPE: its reader had enough, as `head` does */
	HL_END_CRASHED,
	HL_END_KILLED,  /* by a signal from elsewhere, or by one that nobody told of, which may be a crash */
	HL_END_GONE,    /* a Go program that nobody told of: it may as well have exited */
	HL_END_UNKNOWN, /* it may still run elsewhere */
	HL_END_COUNT
};

extern const struct hl_end_words {
	const char *state;      /* for programs */
	const char *cell;       /* for tables */
	const char *live_label; /* of what it held last */
} hl_end_words[HL_END_COUNT];

enum hl_end hl_end_of(const struct hl_process *process);

/* Whether it ended as was meant, by exit, by its parent or by SIGPIPE, and its figures reach to that end. */
bool hl_end_is_orderly(const struct hl_process *process);

/* Why its end keeps a budget from passing, as in "is still running". NULL if it does not. */
const char *hl_end_doubt(const struct hl_process *process);

/* To be freed. It goes before a time, as in "crashed with SIGSEGV, last seen at". */
char *hl_end_phrase(const struct hl_process *process);

/* Such as "SIGSEGV", or "signal 40". */
struct hl_figure hl_end_signal_name(int number);

#endif
