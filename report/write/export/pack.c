/* --pack: gathers a run's profiles and the names that they need, with one profile in memory at a time. */
#include "report/analyse/view/report.h"
#include "report/formats/exit_state.h"
#include "report/formats/hlprof/copy.h"
#include "report/formats/hlprof/profile.h"
#include "report/formats/pack/read.h"
#include "report/formats/pack/write.h"
#include "report/model/hidden.h"
#include "report/symbols/symbolizer.h"
#include "report/util/progress.h"
#include "report/write/exporters.h"

#include <unistd.h>

struct packer {
	struct hl_report *report;
	struct hl_pack_writer pack;
	struct hl_profile_copy copy;
	struct hl_name_book names;
	bool is_hidden; /* some process ran with info:hidden */
};

/* Copies the profile and parses the copy, so that the totals and names match it even if the process still
 * runs. */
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

	hl_profile_apply(&current, profiled);
	packed.record = current.record;
	packed.exit_state = current.exit_state;
	packed.profile = current.profile;
	hl_process_update_rss(&packed);
	int result = hl_pack_add(&packer->pack, &packed, &packer->copy.image, error);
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
	return hl_pack_add(&packer->pack, process, NULL, error);
}

int hl_check_pack(const struct hl_export *file)
{
	const struct hl_process *import = hl_run_find(&file->report->run, hl_process_is_imported);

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

int hl_write_pack(const struct hl_export *file)
{
	struct hl_run *run = &file->report->run;
	int result = 0;

	if (isatty(fileno(file->out)))
		return HL_FAIL(file->error, -EINVAL,
		               "a pack is not written to a terminal: name a file, or use a pipe");
	struct packer packer = { file->report, .pack = hl_pack_begin(file->out) };
	hl_name_book_init(&packer.names);
	for (size_t i = 0; result == 0 && i < run->processes.count && !ferror(file->out); i++) {
		hl_progress("Packing", i, run->processes.count);
		result = add_process(&packer, &run->processes.items[i], file->error);
	}
	if (result == 0 && packer.is_hidden)
		hl_hidden_strip_book(&file->report->stacks.strings, &packer.names);
	if (result == 0)
		result = hl_pack_finish(&packer.pack, run, &packer.names, file->error);
	hl_progress_end();
	hl_name_book_free(&packer.names);
	free(packer.copy.image.items);
	free(packer.pack.entries.items);
	return result;
}
