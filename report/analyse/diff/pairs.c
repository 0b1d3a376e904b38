/* pairs.c: each round takes the unpaired processes that are alike by its test, and pairs them in the order of
 * their peaks. Pids, hosts and the order of starts differ from run to run, and are not used. */
#include "report/analyse/diff/pairs.h"

#include <string.h>

enum round { SAME_COMMAND, SAME_PROGRAM, BOTH_FIRST, ONLY_ONES_OF_RANK, ROUND_COUNT };

struct candidate {
	struct hl_process *process;
	bool is_new;
	int rank, role;
	const char *name;
};

struct pairing {
	const struct hl_run *old, *new;
	struct hl_process **counterparts;
	bool *is_paired; /* by old process */
	HL_ARRAY(struct candidate) left;
};

static void add_candidate(struct pairing *pairing, struct hl_process *process, bool is_new, enum round round)
{
	struct candidate candidate = { process, is_new, process->record.rank, .name = "" };
	const char *name = round == SAME_COMMAND ? process->profile.command : process->program;

	if (round <= BOTH_FIRST)
		candidate.role = process->first | (process->exit_state == HL_EXIT_REPLACED) << 1;
	if (round <= SAME_PROGRAM)
		candidate.name = name;
	if (candidate.name && (round != BOTH_FIRST || process->first))
		HL_PUSH(pairing->left, candidate);
}

static int by_likeness(const struct candidate *a, const struct candidate *b)
{
	if (a->rank != b->rank)
		return HL_COMPARE(a->rank, b->rank);
	return a->role != b->role ? HL_COMPARE(a->role, b->role) : strcmp(a->name, b->name);
}

static int by_likeness_side_and_peak(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	uint64_t a_peak = a->process->record.peak_bytes, b_peak = b->process->record.peak_bytes;
	int order = by_likeness(a, b);

	if (order || a->is_new != b->is_new)
		return order ? order : a->is_new - b->is_new;
	return a_peak != b_peak ? HL_COMPARE(b_peak, a_peak) : HL_COMPARE(a->process, b->process);
}

static void pair_round(struct pairing *pairing, enum round round)
{
	pairing->left.count = 0;
	for (size_t i = 0; i < pairing->old->processes.count; i++)
		if (!pairing->is_paired[i])
			add_candidate(pairing, &pairing->old->processes.items[i], false, round);
	for (size_t i = 0; i < pairing->new->processes.count; i++)
		if (!pairing->counterparts[i])
			add_candidate(pairing, &pairing->new->processes.items[i], true, round);
	HL_SORT(pairing->left, by_likeness_side_and_peak);

	for (size_t start = 0, end = 0; start < pairing->left.count; start = end) {
		const struct candidate *alike = &pairing->left.items[start];
		size_t olds = 0;
		for (; end < pairing->left.count && by_likeness(alike, &pairing->left.items[end]) == 0; end++)
			olds += !pairing->left.items[end].is_new;
		size_t news = end - start - olds;
		if (round == ONLY_ONES_OF_RANK && (olds > 1 || news > 1))
			continue;
		for (size_t i = 0; i < olds && i < news; i++) {
			pairing->counterparts[alike[olds + i].process - pairing->new->processes.items] =
				alike[i].process;
			pairing->is_paired[alike[i].process - pairing->old->processes.items] = true;
		}
	}
}

struct hl_process **hl_pairs_find(const struct hl_run *old, const struct hl_run *new)
{
	struct pairing pairing = {
		.old = old,
		.new = new,
		.counterparts = hl_alloc(new->processes.count, sizeof(struct hl_process *)),
		.is_paired = hl_alloc(old->processes.count, sizeof(bool)),
	};

	for (int round = 0; round < ROUND_COUNT; round++)
		pair_round(&pairing, round);
	if (old->processes.count == 1 && new->processes.count == 1) /* even if their ranks differ */
		pairing.counterparts[0] = old->processes.items;
	free(pairing.left.items);
	free(pairing.is_paired);
	return pairing.counterparts;
}
