/* process.c: what a profile's header tells of its process. */
#include "common/sys/process.h"
#include "common/sys/sys.h"
#include "report/formats/exit_state.h"
#include "report/formats/hlprof/reader.h"

#include <sys/param.h>
#include <sys/stat.h>

enum { STRING_SIZE_LIMIT = 1 << 18 };

const char *hl_profile_string(struct hl_profile_reader *reader, uint32_t id)
{
	const char *string = hl_chunks_string(&reader->file, id, STRING_SIZE_LIMIT);

	reader->bad_string |= !string;
	return string ? string : "";
}

enum hl_exit_state hl_profile_find_exit_state(struct hl_profile_reader *reader)
{
	const struct hl_profile_header *header = &reader->cells[HL_SPACE_HEAP].header;
	char host[HL_RECORD_FIELD_SIZE];

	if (header->state == HL_STATE_EXITED)
		return HL_EXIT_EXITED;
	if (header->state == HL_STATE_REPLACED)
		return HL_EXIT_REPLACED;
	if (reader->file.image)
		return reader->unfinished;
	hl_record_set_field(host, hl_profile_string(reader, header->host));
	return hl_exit_state_of_unfinished(&(struct hl_sighting){
		.host = host,
		.pid = header->pid,
		.boot_id = hl_profile_string(reader, header->boot_id),
		.start_ticks = header->start_ticks,
		.pid_namespace = header->pid_namespace,
		.seen_unix_ns = header->start_unix_ns,
	});
}

static void decode_figures(struct hl_profile_reader *reader, struct hl_process *process)
{
	const struct hl_profile_header *header = &reader->cells[HL_SPACE_HEAP].header;
	const int64_t *total = reader->cells[HL_SPACE_HEAP].total.of;
	struct hl_record *record = &process->record;
	int64_t blocks = hl_sum(total[HL_COST_ALLOCS], (int64_t)header->inherited_blocks);
	int64_t frees = hl_sum(blocks, -MAX(total[HL_COST_LIVE_BLOCKS], 0));

	*record = (struct hl_record){
		.rank = MAX(header->rank, -1),
		.pid = header->pid,
		.elapsed_ns = MAX(header->elapsed_ns, header->peak_time_ns),
		.peak_time_ns = header->peak_time_ns,
		.allocs = (uint64_t)total[HL_COST_ALLOCS],
		.frees = (uint64_t)MAX(frees, 0),
		.peak_bytes = header->peak_bytes,
		.live_bytes = (uint64_t)MAX(total[HL_COST_LIVE_BYTES], 0),
		.vmhwm_bytes = MAX(header->vmhwm_bytes, -1),
		.vmrss_bytes = MAX(header->vmrss_bytes, -1),
		.complete = header->state == HL_STATE_EXITED,
	};
	hl_record_set_field(record->host, hl_profile_string(reader, header->host));
	hl_record_set_field(record->job, hl_profile_string(reader, header->job));
	if (reader->cells[HL_SPACE_HEAP].at_peak) {
		record->peak_bytes = record->live_bytes;
		record->peak_time_ns = record->elapsed_ns;
	}
}

int hl_process_decode(struct hl_profile_reader *reader, struct hl_process *process)
{
	const struct hl_profile_header *header = &reader->cells[HL_SPACE_HEAP].header;
	const struct hl_entry_table *children = &reader->file.tables[HL_CHUNK_CHILDREN];
	const char *executable = hl_profile_string(reader, header->executable);

	if ((header->peak_bytes | header->peak_time_ns | header->elapsed_ns | header->inherited_bytes |
	     header->inherited_blocks | header->pages.bytes) > INT64_MAX ||
	    header->state > HL_STATE_REPLACED)
		return hl_chunks_damaged(&reader->file, "its header has an impossible figure");
	decode_figures(reader, process);
	hl_process_set_end(process, header->exit_code, children->entries, children->count);
	process->program = *executable ? hl_copy(hl_path_name(executable)) : NULL;
	process->profile = (struct hl_profile_info){
		.path = hl_copy(reader->file.path),
		.command = hl_command_line_read(reader, process->exit_state),
		.rank_filter =
			hl_recorded_text(hl_profile_string(reader, header->settings), HL_OPT_FILTER_RANKS),
		.run_id = header->run_id,
		.start_unix_ns = header->start_unix_ns,
		.time_ns = process->record.elapsed_ns,
		.inherited_bytes = (int64_t)header->inherited_bytes,
		.inherited_blocks = (int64_t)header->inherited_blocks,
		.pages_peak_bytes = (int64_t)header->pages.bytes,
		.descendants = header->descendants,
		.parent_pid = header->parent_pid,
		.rank_count = header->rank_count,
		.flags = header->flags | (header->rss_check.hwm_kib ? 0 : HL_FLAG_UNSEEN_ESTIMATED),
		.losses = header->losses,
		.loss_errno = header->loss_errno,
		.rss_check =
			header->rss_check.hwm_kib ? header->rss_check : hl_residency_check(&reader->file),
		.stale = header->flags & HL_FLAG_UNMAPPED && header->state == HL_STATE_STARTED,
		.peak_moved = reader->cells[HL_SPACE_HEAP].peak_moved,
		.frees_moved = reader->cells[HL_SPACE_HEAP].frees_moved,
	};
	/* An idle process does not read the clock. */
	uint64_t now = hl_unix_time_ns();
	if (process->exit_state == HL_EXIT_RUNNING && !process->profile.stale && now > header->start_unix_ns)
		process->record.elapsed_ns = MAX(process->record.elapsed_ns, now - header->start_unix_ns);
	/* The process's clock stops while the machine is suspended. The file's time does not lag for that. */
	struct stat status;
	if (process->exit_state == HL_EXIT_RUNNING && !reader->file.image &&
	    fstat(reader->file.fd, &status) == 0)
		process->profile.silent_ns =
			now - MIN(now, MAX(header->start_unix_ns + process->profile.time_ns,
		                           hl_nanoseconds(status.st_mtim)));
	return 0;
}
