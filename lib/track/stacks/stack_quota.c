#include "track/stacks/stack_quota.h"

#include "base/quota.h"
#include "store/chunks.h"
#include "track/cells.h"
#include "track/stacks/shorten.h"
#include "track/stacks/tree.h"

/* Pressure says how much new stacks are shortened. It is 0 until the first is shortened, SHARE_SPENT once
 * shortened stacks have used their share of the quota, and MOST_PRESSURE when the whole quota is nearly
 * full. */
enum { SHARE_SPENT = 16, TIGHT_PRESSURE = 20, MOST_PRESSURE = 36 };

/* While an exemption's share is being used up, its limit tightens by a factor of two STEPS times. FIRST_FEW,
 * FIRST_LARGE_SIZE and FIRST_GROWTH are the limits before that. */
enum { STEPS = 16, FIRST_FEW = 1024, FIRST_LARGE_SIZE = 64 << 10, FIRST_GROWTH = 16 << 10 };

/* Roughly what a node and a key of a map cost of the quota. */
enum { NODE_BYTES = 24, KEY_BYTES = 32 };

static const struct stage {
	unsigned from_pressure;
	struct hl_shorten_limits limits;
} stages[] = {
	/* template contexts, contexts, fewest contexts, inner frames, outer frames */
	{ 0, { 256, 32, 4, 32, 8 } }, { 4, { 256, 16, 2, 24, 5 } },
	{ 8, { 128, 8, 1, 16, 0 } },  { SHARE_SPENT, { 64, 2, 1, 6, 0 } },
	{ 28, { 32, 1, 1, 3, 0 } },   { MOST_PRESSURE, { 32, 0, 0, 1, 0 } },
};

static struct quota_usage {
	uint64_t spent[HL_EXEMPTIONS];
	struct hl_map wholes_by_form;
	uint64_t size_when_limited; /* of the file; 0 until it has a limit */
} usage;

void hl_stack_quota_reset(void)
{
	usage = (struct quota_usage){ .wholes_by_form = HL_MAP(HL_MAP_WITHHELD) };
	hl_shorten_reset();
}

/* In a sandbox, the file has only the room that was reserved. Returns how much of that is used, in 64ths. */
static unsigned file_fill(void)
{
	uint64_t limit = HL_LOAD(hl_storage.limit);

	if (!limit)
		return 0;
	uint64_t size = HL_MIN(HL_LOAD(hl_header->used_size), limit);
	if (!HL_LOAD(usage.size_when_limited))
		HL_STORE(usage.size_when_limited, size);
	uint64_t start = HL_MIN(HL_LOAD(usage.size_when_limited), size);
	return (unsigned)((size - start) * 64 / (limit - start + 1));
}

void hl_stack_quota_update(void)
{
	hl_quota_update((uint64_t)HL_LOAD(hl_peak.bytes), file_fill());
}

bool hl_stack_quota_is_ample(size_t bytes)
{
	hl_stack_quota_update();
	return hl_quota_used() + bytes < hl_quota_part(HL_MARK_EXACT);
}

/* Follows from what shortened stacks have taken, or from the whole quota if other things have filled it. */
static unsigned pressure(void)
{
	uint64_t spent = usage.spent[HL_EXEMPT_NONE] + hl_shorten_context_count() * KEY_BYTES;
	uint64_t tight = hl_quota_part(HL_MARK_TIGHT), used = HL_MAX(hl_quota_used(), tight);
	uint64_t own = spent * SHARE_SPENT / hl_quota_part(HL_SHARE_SHORTENED);
	uint64_t overall = (used - tight) * MOST_PRESSURE / hl_quota_part(HL_MARK_LEAST - HL_MARK_TIGHT);

	return (unsigned)HL_MIN(HL_MAX(own, overall), MOST_PRESSURE);
}

bool hl_stack_quota_is_tight(void)
{
	return pressure() >= TIGHT_PRESSURE;
}

struct hl_level *hl_stack_quota_shorten(struct hl_level *top)
{
	const struct stage *stage = stages + sizeof stages / sizeof *stages - 1;

	for (unsigned now = pressure(); stage->from_pressure > now;)
		stage--;
	return hl_shorten(top, &stage->limits);
}

static uint64_t threshold(enum hl_exemption exemption, uint64_t first)
{
	return first << HL_MIN(HL_LOAD(usage.spent[exemption]) * STEPS / hl_quota_part(HL_SHARE_RESERVE), 32);
}

uint64_t hl_stack_quota_large_size(void)
{
	return threshold(HL_EXEMPT_LARGE, FIRST_LARGE_SIZE);
}

uint64_t hl_stack_quota_grown_size(uint64_t bytes)
{
	return bytes + HL_MAX(bytes / 4, threshold(HL_EXEMPT_GROWING, FIRST_GROWTH));
}

static bool admit_as_first_few(uint64_t form)
{
	uint64_t spent = usage.spent[HL_EXEMPT_FIRST_FEW] + usage.wholes_by_form.table->count * KEY_BYTES;
	uint64_t step = spent * STEPS / hl_quota_part(HL_SHARE_QUOTAS);

	if (step >= STEPS)
		return false;
	uint64_t wholes = hl_map_get(&usage.wholes_by_form, form);
	return wholes < HL_MAX((uint64_t)FIRST_FEW >> step, 1) && !hl_stack_quota_is_tight() &&
	       hl_map_put(&usage.wholes_by_form, form, wholes + 1);
}

enum hl_exemption hl_stack_quota_exemption(const struct hl_level *shortened, uint64_t size, bool has_grown)
{
	if (!hl_quota_is_below(HL_MARK_NAMES))
		return HL_EXEMPT_NONE;
	if (admit_as_first_few(shortened->hash))
		return HL_EXEMPT_FIRST_FEW;
	return size >= hl_stack_quota_large_size() ? HL_EXEMPT_LARGE
	       : has_grown                         ? HL_EXEMPT_GROWING
	                                           : HL_EXEMPT_NONE;
}

uint32_t hl_stack_quota_node_of(struct hl_level *level, enum hl_exemption exemption)
{
	uint32_t nodes_before = hl_tree_node_count();

	if (hl_quota_is_full()) {
		hl_note_loss(HL_LOSS_QUOTA);
		return 0;
	}
	uint32_t node = hl_tree_node_of(level);
	HL_STORE(usage.spent[exemption],
	         usage.spent[exemption] + HL_CELL_BYTES +
	                 (uint64_t)(hl_tree_node_count() - nodes_before) * NODE_BYTES);
	return node;
}
