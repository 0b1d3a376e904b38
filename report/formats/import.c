#include "report/formats/import.h"

enum { START_SIZE = 16 << 10 };

int hl_import_recognise(struct hl_stream *stream, const struct hl_importer **importer, struct hl_error *error)
{
	int result = 1;

	*importer = NULL;
	while (result > 0 && stream->size < START_SIZE)
		result = hl_stream_fill(stream, error);
	if (result < 0)
		return result;
	hl_stream_take(stream, hl_bom_size(stream->data));
	for (size_t i = 0; !*importer && hl_importers[i]; i++)
		if (hl_importers[i]->recognise(stream->data, stream->size))
			*importer = hl_importers[i];
	return 0;
}

int hl_import_read(struct hl_run *run, const struct hl_importer *importer, struct hl_stream *stream,
                   struct hl_process *process, struct hl_error *error)
{
	*process = (struct hl_process){
		.record = { .rank = -1, .pid = -1, .vmhwm_bytes = -1, .vmrss_bytes = -1, .complete = true },
		.profile = { .path = hl_copy(stream->path),
		             .run_id = hl_hash_string(0, stream->path),
		             .flags = HL_FLAG_ROOT },
		.importer = importer,
	};
	int result = importer->read(stream, process, &run->diagnostics, error);

	if (result < 0)
		hl_process_free(process);
	return result;
}

static void give_sites_no_thread(struct hl_profile_data *data)
{
	const struct hl_site_table *heap = data->tables[HL_SPACE_HEAP];

	data->threading = hl_threading_new();
	uint32_t scope = hl_threading_threadless(data->threading);
	for (size_t i = 0; i < heap->sites.count; i++) {
		struct hl_site site = *hl_sites_at(heap, i);
		site.scope = scope;
		hl_threading_add_site(data->threading, &site);
	}
	for (size_t i = 0; i < data->history.changes.count; i++)
		data->history.changes.items[i].site.scope = scope;
}

struct hl_profile_data *hl_import_load(const struct hl_process *process, struct hl_import_wishes wishes,
                                       struct hl_stacks *stacks)
{
	struct hl_profile_data *data = hl_profile_data_new();

	data->tables[HL_SPACE_HEAP]->unknown = ~process->importer->costs;
	data->histograms.lacks_sizes = data->histograms.lacks_reallocs = true;
	process->importer->load(process, data, wishes, stacks);
	if (wishes.threads && !data->threading)
		give_sites_no_thread(data);
	return data;
}
