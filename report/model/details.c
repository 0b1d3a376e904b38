#include "report/model/details.h"

#include "report/util/figures.h"

struct hl_details *hl_details_new(void)
{
	struct hl_details *details = hl_alloc(1, sizeof *details);

	details->sites = HL_SET(uint32_t, struct hl_site);
	return details;
}

void hl_details_free(struct hl_details *details)
{
	if (!details)
		return;
	hl_set_clear(&details->sites);
	hl_details_free(details->mappings);
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		hl_details_free(details->growth.sites[kind]);
	free(details->build_files.items);
	free(details->named_nodes.items);
	hl_dumps_free(&details->dumps);
	hl_stack_usage_free(&details->depths);
	hl_globals_free(&details->globals);
	hl_threading_free(details->threading);
	free(details->histograms.reallocs);
	hl_history_free(&details->history);
	hl_string_list_free(&details->suppressions);
	free(details->advice.items);
	free(details->timeline.items);
	hl_string_list_free(&details->notes);
	free(details->builds.items);
	hl_details_free(details->suppressed);
	free(details->rule_uses.items);
	free(details);
}

void hl_details_add(struct hl_details *details, uint32_t node, const struct hl_costs *costs)
{
	struct hl_site *site = hl_set_entry(&details->sites, &node);

	hl_costs_add(&site->costs, costs);
	hl_costs_add(&details->total, costs);
}

void hl_details_add_rule_use(struct hl_details *details, const struct hl_rule_use *use, size_t hint)
{
	for (size_t i = 0; i < details->rule_uses.count; i++) {
		struct hl_rule_use *known = &details->rule_uses.items[(hint + i) % details->rule_uses.count];
		if (known->pattern == use->pattern && known->source == use->source) {
			known->bytes = hl_sum(known->bytes, use->bytes);
			known->blocks = hl_sum(known->blocks, use->blocks);
			return;
		}
	}
	HL_PUSH(details->rule_uses, *use);
}

struct hl_details *hl_details_part(struct hl_details **part)
{
	if (!*part)
		*part = hl_details_new();
	return *part;
}

void hl_details_drop_sites(struct hl_details *details)
{
	if (!details)
		return;
	hl_set_clear(&details->sites);
	hl_threading_free(details->threading);
	details->threading = NULL;
	hl_details_drop_sites(details->mappings);
	hl_details_drop_sites(details->suppressed);
}

struct hl_costs hl_details_costs_at(const struct hl_details *details, uint32_t node)
{
	uint32_t id = hl_set_find(&details->sites, &node);

	return id ? hl_details_site(details, id - 1)->costs : (struct hl_costs){ 0 };
}

struct hl_costs hl_details_unfiltered(const struct hl_details *details)
{
	return details->filter.applied ? details->filter.whole : details->total;
}

struct hl_costs hl_details_whole(const struct hl_details *details)
{
	return details->is_sampled ? details->exact : hl_details_unfiltered(details);
}

struct hl_costs hl_details_suppressed_at(const struct hl_details *details, uint32_t node)
{
	return details->suppressed ? hl_details_costs_at(details->suppressed, node) : (struct hl_costs){ 0 };
}

struct hl_costs hl_details_suppressed(const struct hl_details *details)
{
	return details->suppressed ? details->suppressed->total : (struct hl_costs){ 0 };
}

static struct hl_costs without(struct hl_costs costs, struct hl_costs part)
{
	hl_costs_subtract(&costs, &part);
	return costs;
}

struct hl_costs hl_details_net_costs(const struct hl_details *details, const struct hl_site *site)
{
	if (!details->suppressed)
		return site->costs;
	return without(site->costs, hl_details_suppressed_at(details, site->node));
}

struct hl_costs hl_details_net_total(const struct hl_details *details)
{
	return without(details->total, hl_details_suppressed(details));
}
