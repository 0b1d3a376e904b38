/* Writes a pack (docs/reference/pack-format.md) from start to end, with one profile in memory at a time. */
#include "report/analyse/view/report.h"
#include "report/formats/exit_state.h"
#include "report/formats/hlprof/command.h"
#include "report/formats/hlprof/copy.h"
#include "report/formats/hlprof/profile.h"
#include "report/formats/pack/index.h"
#include "report/formats/pack/name_book.h"
#include "report/formats/pack/read.h"
#include "report/symbols/conceal.h"
#include "report/symbols/symbolizer.h"
#include "report/util/progress.h"
#include "report/write/exporters.h"

#include <unistd.h>

struct packer {
	struct hl_report *report;
	FILE *out;
	uint64_t written;
	struct hl_profile_copy copy;
	struct hl_name_book names;
	struct hl_bytes entries; /* of the index */
	bool is_hidden;          /* one of its processes is */
};

static void write_mark(struct packer *packer, struct hl_extent index)
{
	struct hl_pack_mark mark = hl_pack_mark(index);

	fwrite(&mark, sizeof mark, 1, packer->out);
	packer->written += sizeof mark;
}

static int write_part(struct packer *packer, const struct hl_bytes *content, struct hl_extent *extent,
                      struct hl_error *error)
{
	struct hl_bytes stored = { 0 };

	if (!hl_part_compress(content, &stored))
		return HL_FAIL(error, -EFBIG,
		               "a part of the pack would hold more than 2 GiB, which is the limit");
	fwrite(stored.items, 1, stored.count, packer->out);
	*extent = (struct hl_extent){ packer->written, stored.count };
	packer->written += stored.count;
	free(stored.items);
	return 0;
}

/* Reads the copy back, so that the totals and the names are those of its very moment. */
static int copy_profile(struct packer *packer, const struct hl_process *process, struct hl_process *profiled,
                        struct hl_error *error)
{
	struct hl_profile_copy *copy = &packer->copy;
	struct hl_recording recording = { .pack = process->pack,
		                          .running_pid = hl_process_running_pid(process) };
	const char *path = process->profile.path;
	int result = process->pack ? hl_pack_read_image(process, &copy->image, error)
	                           : hl_profile_copy_take(path, copy, error);

	if (result == 0) {
		hl_command_line_clean(&copy->image, process->exit_state == HL_EXIT_RUNNING && !process->pack);
		result = hl_profile_read_image(path, &copy->image, process->exit_state, profiled, &recording,
		                               error);
	}
	if (result == 0 && profiled->profile.start_unix_ns != process->profile.start_unix_ns)
		result = HL_FAIL(error, -ESTALE, "%s was replaced while it was being read", path);
	if (result == 0)
		result = hl_symbolizer_collect(packer->report->symbolizer, &recording, &packer->names, error);
	profiled->profile.peak_moved = process->pack ? process->profile.peak_moved : copy->peak_moved;
	profiled->profile.frees_moved = process->pack ? process->profile.frees_moved : copy->frees_moved;
	packer->is_hidden |= recording.is_hidden;
	hl_recording_free(&recording);
	return result;
}

static int add_with_profile(struct packer *packer, const struct hl_process *process,
                            struct hl_process *profiled, struct hl_error *error)
{
	struct hl_process current = { .record = process->record,
		                      .exit_state = process->exit_state,
		                      .pack = process->pack };
	struct hl_process packed = *process;
	struct hl_extent extent = { 0 };
	int result = write_part(packer, &packer->copy.image, &extent, error);

	hl_profile_apply(&current, profiled);
	packed.record = current.record;
	packed.exit_state = current.exit_state;
	packed.profile = current.profile;
	hl_process_update_rss(&packed);
	hl_pack_index_add_process(&packer->entries, &packed, extent.size);
	hl_process_free(&current);
	return result;
}

static int add_process(struct packer *packer, struct hl_process *process, struct hl_error *error)
{
	struct hl_run *run = &packer->report->run;
	struct hl_process profiled = { 0 };

	if (hl_process_has_profile(process)) {
		int result = copy_profile(packer, process, &profiled, error);
		if (result == 0)
			return add_with_profile(packer, process, &profiled, error);
		hl_process_free(&profiled);
		/* As in any report, a bad profile is skipped only among others. */
		if (result == -EFBIG || run->processes.count == 1)
			return result;
		hl_report_skip_profile(packer->report, process, error);
	}
	hl_pack_index_add_process(&packer->entries, process, 0);
	return 0;
}

static int finish(struct packer *packer, struct hl_error *error)
{
	struct hl_bytes content = { 0 };
	struct hl_extent names = { 0 }, index = { 0 };

	if (packer->is_hidden)
		hl_conceal_book(&packer->report->stacks.strings, &packer->names);
	hl_name_book_encode(&packer->names, &content);
	int result = write_part(packer, &content, &names, error);
	content.count = 0;
	hl_pack_index_add_head(&content, &packer->report->run, names.size);
	hl_bytes_add(&content, packer->entries.items, packer->entries.count);
	if (result == 0)
		result = write_part(packer, &content, &index, error);
	if (result == 0)
		write_mark(packer, index);
	free(content.items);
	return result;
}

int hl_check_pack(const struct hl_export *file)
{
	const struct hl_process *import = hl_run_find(&file->report->run, hl_process_is_import);

	if (import)
		return HL_FAIL(file->error, -EINVAL,
		               "%s is %s, which a pack cannot hold: the file itself can be read anywhere",
		               hl_process_path(import), import->importer->name);
	if (file->report->run.processes.count > HL_PACK_PROCESS_LIMIT)
		return HL_FAIL(file->error, -EFBIG,
		               "the run has more than %d processes, which is the limit for a pack",
		               HL_PACK_PROCESS_LIMIT);
	return 0;
}

static int write_pack(struct packer *packer, struct hl_error *error)
{
	struct hl_run *run = &packer->report->run;
	int result = 0;

	if (isatty(fileno(packer->out)))
		return HL_FAIL(error, -EINVAL,
		               "a pack is not written to a terminal: name a file, or use a pipe");
	write_mark(packer, (struct hl_extent){ 0 });
	for (size_t i = 0; result == 0 && i < run->processes.count && !ferror(packer->out); i++) {
		hl_progress("Packing", i, run->processes.count);
		result = add_process(packer, &run->processes.items[i], error);
	}
	return result < 0 ? result : finish(packer, error);
}

int hl_write_pack(const struct hl_export *file)
{
	struct packer packer = { .report = file->report, .out = file->out };

	hl_name_book_init(&packer.names);
	int result = write_pack(&packer, file->error);
	hl_progress_end();
	hl_name_book_free(&packer.names);
	free(packer.copy.image.items);
	free(packer.entries.items);
	return result;
}
