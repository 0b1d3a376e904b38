/* quota.h: the quota (stack:memory), which bounds all that grows with the length of a run, in memory and in
 * the file.
 *
 * Tables report their growth. Code that is about to add an entry first compares the use with a mark, and
 * records less detail above it. A stored stack is never removed. The shadow table and each live thread's
 * state are outside the quota, since they follow the program's own size. "History" is moments and dumps.
 * Threads: any. Signals: safe. */
#ifndef HL_BASE_QUOTA_H
#define HL_BASE_QUOTA_H

#include <stdbool.h>
#include <stdint.h>

/* Marks and shares are in 64ths of the quota. Each mark's comment says what holds while the use is below
 * it. */
enum hl_quota_mark {
	HL_MARK_SPARE = 16,         /* history may take more than its share */
	HL_MARK_EXACT = 32,         /* every new stack is stored whole */
	HL_MARK_TIGHT = 44,         /* only HL_SHARE_SHORTENED limits shortened stacks */
	HL_MARK_LIBRARY_LINES = 46, /* each line of a Python package gets a frame */
	HL_MARK_LEAST = 50,         /* a new stack keeps callers of its blamed frame */
	HL_MARK_NAMES = 58,         /* new code, threads and tags get their names, and the reserve is open */
};

enum hl_quota_share {
	HL_SHARE_HISTORY = 8,   /* moments and dumps */
	HL_SHARE_SHORTENED = 6, /* shortened stacks, before only blamed frames are kept */
	HL_SHARE_QUOTAS = 4,    /* past HL_MARK_EXACT, the first whole stacks of each shortened form */
	HL_SHARE_RESERVE = 2,   /* whole stacks for large blocks, and as much again for what keeps growing */
	HL_SHARE_TAGS = 8,      /* tags and their cells, before numbers in their names are folded */
	HL_SHARE_THREADS = 4,   /* names and cells of ended threads, before the same folding */
	HL_SHARE_GENERATED = 4, /* code that was made during the run */
	HL_SHARE_CACHE = 4,     /* a table that can be emptied and filled again */
};

/* For a new profile. */
void hl_quota_reset(void);

/* Recomputes the quota. Call it before a table grows. The default follows the peak of the heap and the
 * process's memory limits, for which it now and then reads a few small files. `file_fill` is how full a
 * profile is that cannot grow, in 64ths: the quota counts as at least that full. */
void hl_quota_update(uint64_t peak_bytes, unsigned file_fill);

/* Reads the memory limits for the last time, before their files are out of reach or an open would disturb the
 * program. */
void hl_quota_stop_opening_files(void);

/* The lower of RLIMIT_AS and RLIMIT_DATA. */
uint64_t hl_quota_address_limit(void);

/* `bytes` is negative for memory that was given back. */
void hl_quota_spend(int64_t bytes);
void hl_quota_spend_on_history(uint64_t bytes);

uint64_t hl_quota_size(void);
uint64_t hl_quota_part(unsigned sixty_fourths);

/* The bytes in use. History counts only with what it takes beyond its share. */
uint64_t hl_quota_used(void);

static inline bool hl_quota_is_below(enum hl_quota_mark mark)
{
	return hl_quota_used() < hl_quota_part(mark);
}

/* Whether there is no room even for the blamed frame of a new stack. */
bool hl_quota_is_full(void);

/* What history may hold now: its share, and what is still free below HL_MARK_SPARE. */
uint64_t hl_quota_for_history(void);

#endif
