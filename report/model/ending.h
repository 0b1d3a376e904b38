/* ending.h: how a process ended, by its own files or its parent's, and the words for each end. */
#ifndef HL_MODEL_ENDING_H
#define HL_MODEL_ENDING_H

#include "report/util/figures.h"

#include <stdbool.h>
#include <stdint.h>

struct hl_process;

/* All zero if neither the process's files nor its parent's record its end. */
struct hl_exit {
	bool has_status;
	uint8_t status;
	uint8_t signal; /* the signal that ended it, or 0 */
	bool by_parent; /* its parent, or an earlier ancestor, sent the signal */
	/* ru_maxrss as its parent got it, or 0. It is an upper limit of its VmHWM, since it also covers the
	 * parent's RSS at the fork, and the descendants that it waited for. */
	int64_t max_rss_bytes;
	bool is_own_rss; /* the parent and descendants were smaller, so max_rss_bytes is the VmHWM */
};

/* The children of a process for which the run has no record, each together with its descendants. */
struct hl_unseen_children {
	uint32_t count;
	uint32_t of_unknown_size; /* of `count`: those that nobody waited for, or that still run */
	int64_t peak_rss_bytes;   /* the highest among those of known size */
	bool is_estimate;         /* peak_rss_bytes is from page faults, or may be a sibling's */
	char *name;               /* of the largest, or else of one of unknown size; NULL if unknown */
};

/* A process's exit_state says whether it finished its files. An hl_end adds what is known of the cause. */
enum hl_end {
	HL_END_EXITED,
	HL_END_RUNNING,
	HL_END_REPLACED,
	HL_END_BY_PARENT,
	HL_END_BY_PIPE, /* SIGPIPE: its reader had enough, as `head` does */
	HL_END_CRASHED,
	HL_END_KILLED,  /* by a signal that no ancestor sent, or by an unknown one, which may be a crash */
	HL_END_GONE,    /* a Go program with no recorded end: its exit would look the same */
	HL_END_UNKNOWN, /* it may still run elsewhere */
	HL_END_COUNT
};

extern const struct hl_end_words {
	const char *state;      /* for JSON */
	const char *cell;       /* for tables */
	const char *live_label; /* for the memory that it held last */
	const char *blocker;    /* follows its name, if the end was not orderly and so blocks a budget */
} hl_end_words[HL_END_COUNT];

enum hl_end hl_end_of(const struct hl_process *process);

/* Whether it ended as intended (by exit, by its parent or by SIGPIPE) and its figures reach to its end. */
bool hl_end_is_orderly(const struct hl_process *process);

/* Why its end keeps a budget from passing, as in "is still running". NULL if it does not. */
const char *hl_end_blocker(const struct hl_process *process);

/* Words that go before a time, as in "crashed with SIGSEGV, last seen at". To be freed. */
char *hl_end_phrase(const struct hl_process *process);

/* For an end other than an orderly exit: "The process crashed with SIGSEGV." To be freed. */
char *hl_end_sentence(const struct hl_process *process);

#endif
