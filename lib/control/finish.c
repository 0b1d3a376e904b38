#include "control/finish.h"

#include "base/say.h"
#include "base/settings.h"
#include "base/signals/masks.h"
#include "common/sys/sys.h"
#include "control/children/children.h"
#include "control/outputs.h"
#include "control/paths.h"
#include "control/recording.h"
#include "control/start.h"
#include "control/summary.h"
#include "dump/dumper.h"
#include "store/destination.h"
#include "store/pool_file.h"
#include "store/preallocation.h"
#include "store/process_info.h"
#include "store/profile_file.h"
#include "store/record_file.h"
#include "track/peak.h"
#include "track/time/timeline.h"
#include "track/totals.h"
#include "track/trace.h"

#include <stdio.h>
#include <unistd.h>

bool hl_is_recording_here(void)
{
	return hl_start() > HL_MODE_OFF && hl_current.pid == hl_sys_getpid();
}

void hl_finish_expect(void)
{
	if (!hl_is_recording_here())
		return;
	/* Only the run's original stderr is copied. Any other may be a pipe, whose reader an exit handler
	 * waits for. */
	if (HL_SETTING(OUTPUT_VERBOSITY) != HL_SILENT &&
	    hl_file_id_equal(hl_stderr.file, hl_destination.run.root_stderr))
		hl_saved_fd_hold(&hl_stderr);
	if (hl_record_saved_fd.fd >= 0)
		hl_saved_fd_hold(&hl_record_saved_fd);
}

/* Flushes stdio if heapline's text goes to the same file as stdout, where it could land in the middle of a
 * line. glibc's fcloseall closes nothing: it is the same flush, without locks, that exit does next. */
static void flush_output_first(void)
{
	struct hl_file_id output = hl_file_id_of(STDOUT_FILENO);

	if (hl_file_id_equal(output, hl_record_saved_fd.file) ||
	    (HL_SETTING(OUTPUT_VERBOSITY) != HL_SILENT && hl_file_id_equal(output, hl_stderr.file)))
		fcloseall();
}

struct hl_record hl_finish_measure(void)
{
	if (!hl_profile_exists() || !hl_timeline_finish())
		hl_totals_read_usage(true);
	/* In a sandbox, the last reading that worked may be from long ago. */
	if (hl_trusted.vmrss_bytes < 0)
		HL_NOTE(vmhwm_bytes, -1);
	if (hl_profile_exists())
		hl_trace_flush();
	return hl_totals_record(true);
}

static void write_and_say(int status, bool may_flush)
{
	hl_header->exit_code = 1 + (uint8_t)status;
	hl_children_finish();
	if (hl_destination.kind == HL_DESTINATION_NAMED)
		hl_destination_follow();
	hl_peak_recount();
	if (hl_profile_exists())
		hl_dumper_close(true);
	hl_paths_set_mode(HL_MODE_OFF); /* a child that is forked afterwards still records */

	struct hl_record record = hl_finish_measure();
	bool is_stream = hl_destination.kind == HL_DESTINATION_STREAM;
	if (hl_profile_exists())
		hl_process_info_count_descendants();
	hl_preallocation_reclaim();
	hl_pool_file_remove_unused();
	int profile_error =
		hl_destination.kind >= HL_DESTINATION_NAMED ? hl_profile_close(HL_STATE_EXITED) : 0;
	/* The flush may end the process with SIGPIPE, so files come before it. */
	int record_error = is_stream ? 0 : hl_record_file_write(&record);
	if (may_flush)
		flush_output_first();
	if (is_stream)
		record_error = hl_record_file_write(&record);
	hl_recording_say_low_disk();
	hl_say_summary(&record, record_error, profile_error);
	hl_outputs_finish();
}

void hl_finish(int status, bool may_flush)
{
	int saved_errno = errno;

	hl_outputs_finish_left_out();
	errno = saved_errno;
	/* The spare exit handlers return here, without the system call for the pid. */
	if (HL_ACQUIRE(hl_current.has_finished) && !hl_lock_is_held(&hl_current.finish_lock))
		return;
	bool has_work = hl_is_recording_here() || (HL_ACQUIRE(hl_current.has_finished) && hl_owns_memory());
	if (!has_work || !hl_lock(&hl_current.finish_lock))
		return;
	if (!hl_current.has_finished) {
		HL_PUBLISH(hl_current.has_finished, true);
		hl_mask_adopt();
		hl_header_check();
		write_and_say(status, may_flush);
	}
	hl_unlock(&hl_current.finish_lock);
	errno = saved_errno;
}
