#include "report/formats/mtag/tree_numbers.h"

struct number_pool {
	struct hl_set taken;
	int64_t next_low, next_made_up; /* where to look for a free rule number, and for a free made-up TID */
};

/* Returns `wanted`, or -1 if that number is negative or in use. */
static int64_t claim(struct number_pool *pool, int64_t wanted)
{
	if (wanted < 0 || hl_set_find(&pool->taken, &wanted))
		return -1;
	hl_set_add(&pool->taken, &wanted);
	return wanted;
}

static int64_t claim_or_replace(struct number_pool *pool, int64_t wanted, int64_t *next)
{
	while (claim(pool, wanted) < 0)
		wanted = (*next)++;
	return wanted;
}

static int64_t known_tid(const struct hl_thread_group *thread)
{
	return thread->tid ? thread->tid : -1;
}

struct hl_mtag_numbers *hl_mtag_number_trees(const struct hl_threading *threading, const bool *written)
{
	struct hl_mtag_numbers *numbers = hl_alloc(threading->threads.count, sizeof *numbers);
	struct number_pool keys = { HL_SET(int64_t, int64_t), 0, HL_MTAG_FIRST_MADE_UP_TID }, tids = keys;

	/* Threads that already have a number choose first. */
	for (size_t i = 0; i < threading->threads.count; i++) {
		const struct hl_thread_group *thread = &threading->threads.items[i];
		int64_t tid = thread->mtag.has_number ? thread->mtag.number
		              : thread->pattern       ? -1
		                                      : known_tid(thread);
		numbers[i].key = written[i] ? claim(&keys, known_tid(thread)) : -1;
		numbers[i].tid = written[i] ? claim(&tids, tid) : -1;
	}
	for (size_t i = 0; i < threading->threads.count; i++) {
		const struct hl_thread_group *thread = &threading->threads.items[i];
		if (written[i] && numbers[i].tid < 0 && thread->pattern)
			numbers[i].tid = claim_or_replace(&tids, (int64_t)thread->rule, &tids.next_low);
	}
	for (size_t i = 0; i < threading->threads.count; i++) {
		if (written[i] && numbers[i].tid < 0)
			numbers[i].tid = claim_or_replace(&tids, -1, &tids.next_made_up);
		if (written[i] && numbers[i].key < 0)
			numbers[i].key = claim_or_replace(
				&keys, threading->threads.items[i].pattern ? -1 : numbers[i].tid,
				&keys.next_made_up);
	}
	hl_set_clear(&keys.taken);
	hl_set_clear(&tids.taken);
	return numbers;
}
