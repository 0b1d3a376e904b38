/* thread.h: what the library keeps for each thread. The states form a list that only grows: when a thread
 * ends, its state goes on counting for a later one. Threads: any may read the list, without a lock. */
#ifndef HL_TRACK_THREAD_H
#define HL_TRACK_THREAD_H

#include "unwind/stack.h"

#include <pthread.h>

/* The tests have a build of the hooks that counts how often each slower path runs. */
#ifndef HL_COUNT_FOR_TESTS
#define HL_COUNT_FOR_TESTS(path) ((void)0)
#endif

enum { HL_SIZES_PER_PAGE = 64, HL_SIZE_PAGES = HL_SIZE_BUCKETS / HL_SIZES_PER_PAGE + 1 };
enum { HL_RECENT_TAG_BITS = 6 };

struct hl_thread { // NOLINT(clang-analyzer-optin.performance.Padding): it keeps writers apart
	/* Only the thread writes these. It may free what others allocated, so `live` can be negative. */
	int64_t live;
	uint64_t allocs, frees;
	int64_t limit; /* how far `live` may rise before peak.c must know; peak.c sets it, from any thread */

	/* With a profile. */
	int64_t countdown;                /* in bytes, to the next slow work */
	const void *last_block;           /* freeing it next makes it a temporary */
	struct hl_cell_owner *owner;      /* of the cells that it allocates to */
	const struct hl_map_table *cells; /* the owner's, as of its last new cell */
	const struct hl_tag *tag;
	bool is_updating; /* see peak.h */
	struct hl_stack stack;
	struct hl_recent_stack *recent_stacks; /* cell_lookup.h's, as are recent_mask and shared_cell */
	uint32_t recent_mask, shared_cell;
	int64_t pooled_blocks; /* allocated less freed, of the blocks that are not malloc's */
	int64_t tick_allowance, tick_live, sampled_live;
	uint64_t tick_ns;
	uint64_t *size_counts[HL_SIZE_PAGES];      /* histograms.h's */
	uint64_t *realloc_counts[HL_SIZE_CLASSES]; /* histograms.h's */
	const struct hl_tag *recent_tags[1 << HL_RECENT_TAG_BITS];
	uint64_t random, last_weight;             /* sampling.h's */
	int64_t live_at_sweep;                    /* sweep.c's */
	const struct hl_cell_owner *measured_for; /* stack_usage.h's */
	struct hl_looks *looks;                   /* pages/looks.c's */
	int64_t summed_live; /* `live` and allocs + frees when last added to hl_cumulative (timeline.h) */
	uint64_t summed_calls;
	uint64_t checked_stack_bytes; /* its deepest stack use when dump/triggers.c last looked */
	int dumped_stack_tid; /* the thread whose stack use caused a dump, until that use falls again */
	struct {
		int32_t countdown, allowance; /* in calls */
		uint64_t tick_ns;
	} pools; /* hooks/pools.c's */

	/* Other threads use these, so they are away from the counters. */
	struct hl_thread *next HL_CACHE_LINE;
	int64_t counted_live; /* peak.c's, as is stopped_at_calls */
	uint64_t stopped_at_calls;
	uint64_t awaited_calls; /* sweep.c's */
	const struct hl_tls *tls;
	int tid;
	int owned_tid; /* thread_entries.c's, as are handle and was_renamed */
	pthread_t handle;
	bool was_renamed; /* since its cell owner last took its name */
} HL_CACHE_LINE;

extern HL_HIDDEN struct hl_threads {
	struct hl_thread *first;          /* the last one is hl_shared_thread */
	uint32_t count;                   /* without hl_shared_thread */
	const char *single_threaded_flag; /* glibc's; NULL before 2.32 */
} hl_threads;

/* Counts, atomically, what no thread's state can: what a forked child inherited, and calls that interrupt a
 * hook. */
extern HL_HIDDEN struct hl_thread hl_shared_thread;

/* glibc clears its flag before a second thread starts. False if that is not known. */
HL_INLINE bool hl_is_single_threaded(void)
{
	return hl_threads.single_threaded_flag && *hl_threads.single_threaded_flag;
}

/* Starts with no threads. `stack_depth` is 0 if there is no profile. */
void hl_threads_reset(uint32_t stack_depth);

/* Finds a state for the calling thread: an ended thread's, or a new one. NULL for lack of memory. */
struct hl_thread *hl_threads_attach(void);

/* Asks the kernel. */
bool hl_thread_has_ended(const struct hl_thread *thread);

struct hl_counts {
	int64_t live;
	uint64_t allocs, frees;
	int64_t pooled_blocks;
};

struct hl_counts hl_threads_sum(void);

#endif
