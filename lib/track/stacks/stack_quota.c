#include "track/stacks/stack_quota.h"

#include "base/quota.h"
#include "store/chunks.h"
#include "track/cells.h"
#include "track/stacks/shorten.h"
#include "track/stacks/tree.h"

/* Pressure says how hard new stacks are cut. It is 0 at HL_MARK_EXACT, SHARE_SPENT once shortened stacks have
 * used up HL_SHARE_SHORTENED, and MOST_PRESSURE at HL_MARK_LEAST at the latest. */
enum { SHARE_SPENT = 16, SEVERE = 20, MOST_PRESSURE = 36 };

/* While their shares are spent, a quota halves this often, and the threshold of a reserve doubles. */
enum { STEPS = 16, FIRST_QUOTA = 1024, FIRST_LARGE_SIZE = 64 << 10, FIRST_GROWTH = 16 << 10 };

/* About what these take in all tables. */
enum { NODE_BYTES = 24, KEY_BYTES = 32 };

static const struct stage {
	unsigned from_pressure;
	struct hl_detail detail;
} stages[] = {
	{ 0,
	  { .template_contexts = 256,
	    .contexts = 32,
	    .fewest_contexts = 4,
	    .inner_frames = 32,
	    .outer_frames = 8 } },
	{ 4,
	  { .template_contexts = 256,
	    .contexts = 16,
	    .fewest_contexts = 2,
	    .inner_frames = 24,
	    .outer_frames = 5 } },
	{ 8, { .template_contexts = 128, .contexts = 8, .fewest_contexts = 1, .inner_frames = 16 } },
	{ SHARE_SPENT, { .template_contexts = 64, .contexts = 2, .fewest_contexts = 1, .inner_frames = 6 } },
	{ 28, { .template_contexts = 32, .contexts = 1, .fewest_contexts = 1, .inner_frames = 3 } },
	{ MOST_PRESSURE, { .template_contexts = 32, .inner_frames = 1 } },
};

static struct ration {
	uint64_t spent[HL_EXEMPTIONS];
	struct hl_map claims_by_form;
	uint64_t size_when_limited; /* of the file; 0 until it has a limit */
} ration;

void hl_stack_quota_reset(void)
{
	ration = (struct ration){ .claims_by_form = HL_MAP(HL_MAP_WITHHELD) };
	hl_shorten_reset();
}

/* In a sandbox, the file has only the room that was reserved. Returns how much of that is used, in 64ths. */
static unsigned file_fill(void)
{
	uint64_t limit = HL_LOAD(hl_storage.limit);

	if (!limit)
		return 0;
	uint64_t size = HL_MIN(HL_LOAD(hl_header->used_size), limit);
	if (!HL_LOAD(ration.size_when_limited))
		HL_STORE(ration.size_when_limited, size);
	uint64_t start = HL_MIN(HL_LOAD(ration.size_when_limited), size);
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

/* From what rationed stacks took, or from the whole budget if other things have filled that. */
static unsigned pressure(void)
{
	uint64_t spent = ration.spent[HL_EXEMPT_NONE] + hl_shorten_context_count() * KEY_BYTES;
	uint64_t tight = hl_quota_part(HL_MARK_TIGHT), used = HL_MAX(hl_quota_used(), tight);
	uint64_t own = spent * SHARE_SPENT / hl_quota_part(HL_SHARE_SHORTENED);
	uint64_t overall = (used - tight) * MOST_PRESSURE / hl_quota_part(HL_MARK_LEAST - HL_MARK_TIGHT);

	return (unsigned)HL_MIN(HL_MAX(own, overall), MOST_PRESSURE);
}

bool hl_stack_quota_is_tight(void)
{
	return pressure() >= SEVERE;
}

struct hl_level *hl_stack_quota_shorten(struct hl_level *top)
{
	const struct stage *stage = stages + sizeof stages / sizeof *stages - 1;

	for (unsigned now = pressure(); stage->from_pressure > now;)
		stage--;
	return hl_shorten(top, &stage->detail);
}

static uint64_t threshold(enum hl_exemption claim, uint64_t first)
{
	return first << HL_MIN(HL_LOAD(ration.spent[claim]) * STEPS / hl_quota_part(HL_SHARE_RESERVE), 32);
}

uint64_t hl_stack_quota_large_size(void)
{
	return threshold(HL_EXEMPT_LARGE, FIRST_LARGE_SIZE);
}

uint64_t hl_stack_quota_grown_size(uint64_t bytes)
{
	return bytes + HL_MAX(bytes / 4, threshold(HL_EXEMPT_GROWING, FIRST_GROWTH));
}

static bool claim_quota(uint64_t form)
{
	uint64_t spent = ration.spent[HL_EXEMPT_FIRST_FEW] + ration.claims_by_form.table->count * KEY_BYTES;
	uint64_t step = spent * STEPS / hl_quota_part(HL_SHARE_QUOTAS);

	if (step >= STEPS)
		return false;
	uint64_t claims = hl_map_get(&ration.claims_by_form, form);
	return claims < HL_MAX((uint64_t)FIRST_QUOTA >> step, 1) && !hl_stack_quota_is_tight() &&
	       hl_map_put(&ration.claims_by_form, form, claims + 1);
}

enum hl_exemption hl_stack_quota_exemption(const struct hl_level *shortened, uint64_t size, bool has_grown)
{
	if (!hl_quota_is_below(HL_MARK_NAMES))
		return HL_EXEMPT_NONE;
	if (claim_quota(shortened->hash))
		return HL_EXEMPT_FIRST_FEW;
	return size >= hl_stack_quota_large_size() ? HL_EXEMPT_LARGE
	       : has_grown                         ? HL_EXEMPT_GROWING
	                                           : HL_EXEMPT_NONE;
}

uint32_t hl_stack_quota_node_of(struct hl_level *level, enum hl_exemption claim)
{
	uint32_t nodes_before = hl_tree_node_count();

	if (hl_quota_is_full()) {
		hl_note_loss(HL_LOSS_QUOTA);
		return 0;
	}
	uint32_t node = hl_tree_node_of(level);
	HL_STORE(ration.spent[claim], ration.spent[claim] + HL_CELL_BYTES +
	                                      (uint64_t)(hl_tree_node_count() - nodes_before) * NODE_BYTES);
	return node;
}
