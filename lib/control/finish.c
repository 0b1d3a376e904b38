#include "control/finish.h"

#include "common/sys.h"
#include "control/messages.h"
#include "control/start.h"
#include "store/place.h"
#include "store/profile_file.h"
#include "store/record_file.h"
#include "track/peak.h"
#include "track/timeline.h"
#include "track/totals.h"

#include <stdio.h>

/* libc's own, whatever the program has assigned to `stdout`, or closed. */
extern FILE _IO_2_1_stdout_; // NOLINT(misc-non-copyable-objects): only its address is used

bool hl_is_recording_here(void)
{
	return hl_start() > HL_MODE_OFF && hl_current.pid == hl_sys_getpid();
}

void hl_finish_expect(void)
{
	if (!hl_is_recording_here())
		return;
	hl_outlet_hold(&hl_stderr);
	if (hl_record_outlet.fd >= 0)
		hl_outlet_hold(&hl_record_outlet);
}

/* Otherwise heapline's text could land in the middle of a line, where stdout and stderr are one file. */
static void flush_stdout(void)
{
	struct hl_file_id output = hl_file_id_of(1);

	if ((hl_file_id_equal(output, hl_stderr.file) || hl_file_id_equal(output, hl_record_outlet.file)) &&
	    ftrylockfile(&_IO_2_1_stdout_) == 0) {
		fflush_unlocked(&_IO_2_1_stdout_);
		funlockfile(&_IO_2_1_stdout_);
	}
}

void hl_finish(bool may_flush)
{
	if (!hl_is_recording_here() || __atomic_exchange_n(&hl_current.has_finished, true, __ATOMIC_ACQ_REL))
		return;
	hl_peak_recount();
	if (hl_profile_exists())
		hl_timeline_finish();

	struct hl_record record = hl_totals_record(true);
	bool is_stream = hl_place.kind == HL_PLACE_STREAM;
	int saved_errno = errno, profile_error = hl_profile_close(HL_STATE_EXITED);
	/* The flush may end the process with SIGPIPE, so files come before it. */
	int record_error = is_stream ? 0 : hl_record_file_write(&record);
	if (may_flush)
		flush_stdout();
	if (is_stream)
		record_error = hl_record_file_write(&record);
	hl_say_summary(&record, record_error, profile_error);
	errno = saved_errno;
}
