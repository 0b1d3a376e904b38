#include "report/model/costs.h"

#include "common/format/profile.h"

#define IN_CELL(counter) offsetof(struct hl_cell, counter)

const struct hl_cost_row hl_cost_rows[HL_COST_COUNT] = {
	[HL_COST_ALLOCS] = { "allocs", "call", HL_KIND_COUNTER, "allocations", "Calls", "Allocations",
	                     .offset_in_cell = IN_CELL(allocs) },
	[HL_COST_ALLOCATED_BYTES] = { "allocated_bytes", NULL, HL_KIND_COUNTER, "allocated", "Allocated",
	                              "Allocated in all", IN_CELL(allocated_bytes), "Allocated" },
	[HL_COST_REQUESTED_BYTES] = { "requested_bytes", .kind = HL_KIND_COUNTER,
	                              .offset_in_cell = IN_CELL(requested_bytes) },
	[HL_COST_TEMPORARY] = { "temporary", "block", HL_KIND_COUNTER, "temporary", "Temporary",
	                        "Temporary allocations", .offset_in_cell = IN_CELL(temporary) },
	[HL_COST_HELD_BYTES] = { "peak_bytes", NULL, HL_KIND_HELD, "peak", .column = "Peak" },
	[HL_COST_HELD_BLOCKS] = { "peak_blocks", "block", HL_KIND_HELD, .column = "Blocks" },
	[HL_COST_LIVE_BLOCKS] = { "leaked_blocks", "block", HL_KIND_LIVE, .column = "Blocks" },
	[HL_COST_LIVE_BYTES] = { "leaked_bytes", NULL, HL_KIND_LIVE, "leaked", .column = "Live" },
	[HL_COST_RESIDENT_BYTES] = { "resident_bytes", NULL, HL_KIND_AT_RSS, "resident", "Resident",
	                             .title = "Resident at the highest RSS" },
	[HL_COST_AT_RSS_BYTES] = { "held_at_rss_bytes", NULL, HL_KIND_AT_RSS, .column = "Held then",
	                           .title = "Held at the highest RSS" },
};

void hl_costs_add(struct hl_costs *sum, const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		sum->of[cost] = hl_sum(sum->of[cost], costs->of[cost]);
}

void hl_costs_subtract(struct hl_costs *difference, const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		difference->of[cost] = hl_sum(difference->of[cost], -costs->of[cost]);
}

void hl_costs_negate(struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		costs->of[cost] = -costs->of[cost];
}

bool hl_costs_are_zero(const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		if (costs->of[cost])
			return false;
	return true;
}

void hl_costs_clear(struct hl_costs *costs, uint32_t bits)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		if (bits & HL_COST_BIT(cost))
			costs->of[cost] = 0;
}

bool hl_costs_are_mostly_untouched(const struct hl_costs *costs)
{
	enum { LEAST_ABSENT = 1 << 20 };
	int64_t resident = costs->of[HL_COST_RESIDENT_BYTES];
	int64_t absent = hl_sum(costs->of[HL_COST_AT_RSS_BYTES], -resident);

	return absent >= LEAST_ABSENT && absent > resident && absent >= costs->of[HL_COST_HELD_BYTES] / 4;
}

struct hl_figure hl_cost_figure(enum hl_cost cost, int64_t value, bool is_signed)
{
	if (is_signed)
		return hl_cost_is_bytes(cost) ? hl_size_change(value) : hl_count_change(value);
	return hl_cost_is_bytes(cost) ? hl_size(value) : hl_count(value);
}
