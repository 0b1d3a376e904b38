#include "report/model/profile/data.h"

#include <string.h>

struct hl_profile_data *hl_profile_data_new(void)
{
	struct hl_profile_data *data = hl_alloc(1, sizeof *data);

	data->tables[HL_SPACE_HEAP] = hl_sites_new(HL_SPACE_HEAP);
	return data;
}

void hl_profile_data_drop_whole_run(struct hl_profile_data *data)
{
	for (size_t i = 0; i < data->stack_usage.count; i++) {
		free(data->stack_usage.items[i].thread_name);
		free(data->stack_usage.items[i].frames);
	}
	data->stack_usage.count = data->pool_peaks.count = 0;
	hl_history_free(&data->history);
	memset(data->residency, 0, sizeof data->residency);
}

void hl_profile_data_free(struct hl_profile_data *data)
{
	if (!data)
		return;
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		hl_sites_free(data->tables[space]);
	hl_threading_free(data->threading);
	hl_profile_data_drop_whole_run(data);
	free(data->stack_usage.items);
	free(data->pool_peaks.items);
	free(data->timeline.items);
	free(data->histograms.reallocs);
	hl_dumps_free(&data->dumps);
	hl_string_list_free(&data->suppressions);
	free(data->allocators.items);
	free(data->builds.items);
	free(data->advice.items);
	hl_string_list_free(&data->caveats);
	free(data->named_nodes.items);
	free(data);
}

void hl_profile_data_add_site(struct hl_profile_data *data, enum hl_space space, const struct hl_site *site)
{
	hl_sites_add(data->tables[space], site->node, &site->costs);
	if (space == HL_SPACE_HEAP && data->threading)
		hl_threading_add_site(data->threading, site);
}

void hl_profile_data_add_allocator(struct hl_profile_data *data, const struct hl_allocator_entry *entry)
{
	for (size_t i = 0; i < data->allocators.count; i++) {
		const struct hl_allocator_entry *known = &data->allocators.items[i];
		if (known->outcome == entry->outcome && strcmp(known->family, entry->family) == 0 &&
		    strcmp(known->binary, entry->binary) == 0)
			return;
	}
	if (data->allocators.count < HL_MOST_ALLOCATOR_ENTRIES)
		HL_PUSH(data->allocators, *entry);
}

void hl_profile_data_drop_sites(struct hl_profile_data *data)
{
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		if (data->tables[space]) {
			hl_set_clear(&data->tables[space]->sites);
			hl_set_clear(&data->tables[space]->suppressed);
		}
	}
	hl_threading_free(data->threading);
	data->threading = NULL;
}

void hl_profile_data_drop_space(struct hl_profile_data *data, enum hl_space space)
{
	hl_sites_free(data->tables[space]);
	data->tables[space] = NULL;
}
