#include "control/exec.h"

#include "base/hidden.h"
#include "base/mode.h"
#include "base/settings.h"
#include "base/signals/actions.h"
#include "base/signals/masks.h"
#include "base/tls.h"
#include "common/sys/elf_file.h"
#include "common/sys/sys.h"
#include "control/children/children.h"
#include "control/children/environment.h"
#include "control/confine.h"
#include "control/finish.h"
#include "control/summary.h"
#include "dump/dumper.h"
#include "store/destination.h"
#include "store/message.h"
#include "store/pool_file.h"
#include "store/profile_file.h"
#include "store/record_file.h"
#include "track/totals.h"
#include "track/trace.h"

static struct {
	char record[PATH_MAX], profile[PATH_MAX]; /* the copy in run.procs; empty for none */
	char parked[PATH_MAX];                    /* where the profile was renamed to; or empty */
	struct hl_draft draft;
	const struct hl_tls *thread; /* the thread that holds the start lock for the exec */
} before_exec HL_LARGE_BSS;

/* The next image will take over the names of the record and the profile, so they are copied to run.procs. */
static void keep_copy(const struct hl_record *record)
{
	hl_destination_free_name(1, before_exec.record, before_exec.profile);
	if (hl_destination_is_unreachable() ||
	    hl_record_file_write_to(&before_exec.draft, before_exec.record, record, HL_ONLY_IF_NEW) < 0) {
		before_exec.record[0] = '\0';
	} else if (hl_profile_exists() && hl_lock(&hl_storage_lock)) {
		hl_profile_save_copy(before_exec.profile);
		hl_unlock(&hl_storage_lock);
		hl_trace_follow(before_exec.profile);
	}
}

/* Removes the record, and renames the profile for the next image to remove: an unlinked one could not be
 * restored if exec fails. False if the process has lost the right to its folder. */
static bool try_remove_or_park(void)
{
	if ((hl_profile_exists() && hl_storage.is_pooled) || !hl_record_file_remove())
		return false;
	if (!hl_profile_exists() || hl_profile_check_name() < 0)
		return true;
	hl_destination_parked_profile(before_exec.parked);
	if (hl_sys_rename(hl_destination.profile, before_exec.parked) < 0) {
		before_exec.parked[0] = '\0';
		return false;
	}
	hl_trace_follow(before_exec.parked);
	return true;
}

/* Tries again if a newer run has moved the files meanwhile. */
static bool remove_or_park(void)
{
	const char *before = hl_destination.record;
	bool is_done = try_remove_or_park();

	hl_destination_follow();
	return hl_destination.record == before ? is_done : try_remove_or_park();
}

static void finish_files(void)
{
	hl_destination_follow();
	if (hl_profile_exists())
		hl_dumper_close(false);
	hl_children_finish();
	struct hl_record record = hl_totals_record(true);
	bool is_kept = hl_is_noteworthy(&record) || (hl_profile_exists() && hl_dumper_has_dumps()) ||
	               hl_children_matter();
	bool stays = is_kept && hl_destination.kind == HL_DESTINATION_PROCS;

	before_exec.record[0] = before_exec.parked[0] = '\0';
	hl_pool_file_remove_unused();
	if (!is_kept && !hl_destination.is_root) {
		if (remove_or_park())
			return;
		stays = true;
	}
	record = hl_finish_measure();
	hl_profile_close(HL_STATE_REPLACED);
	if (is_kept && !stays)
		keep_copy(&record);
	/* The root's files stay, in case heapline cannot record the next image. Its record is not complete,
	 * since the process has not exited. */
	record.complete = !hl_destination.is_root;
	if (stays || (hl_destination.is_root ? HL_SETTING(OUTPUT_SNAPSHOT) : !remove_or_park()))
		hl_record_file_write(&record);
}

static bool read_at(const void *fd, uint64_t offset, void *into, size_t size)
{
	return HL_SYS(SYS_pread64, *(const int *)fd, into, size, offset) == (long)size;
}

/* The launcher checks only the program that it starts, which may be a wrapper script. So the first program of
 * a run warns when it, or a child that it forked, runs a static one. */
static void warn_if_static(const char *path)
{
	struct stat status;
	ElfW(Phdr) segment;

	/* The loader has no interpreter either, but it does preload. */
	if (!hl_destination.is_root_image || hl_destination.is_left_out ||
	    hl_starts_with(hl_path_name(path), "ld-") || hl_sys_stat(path, &status) < 0 ||
	    !S_ISREG(status.st_mode))
		return;
	int fd = hl_sys_open(path, O_RDONLY);
	bool is_static = hl_elf_read_linking(read_at, &fd, &segment) == HL_LINKING_STATIC;
	hl_sys_close(fd);
	if (!is_static)
		return;
	struct hl_strbuf text = hl_message_begin_bare();
	hl_strbuf_add(&text, "heapline: warning: ");
	hl_strbuf_add_shell_word(&text, hl_hidden_path(path));
	hl_strbuf_add(&text, " is linked statically, so its heap cannot be seen");
	hl_message_end(&text);
}

bool hl_exec_prepare(const char *path)
{
	hl_environment_restore_filters();
	hl_confine_before_exec();
	if (path)
		warn_if_static(path);
	/* A forked child that has not allocated has no files. A search of PATH mostly tries files that do not
	 * exist. */
	if (HL_ACQUIRE(hl_current.mode) <= HL_MODE_OFF || !hl_is_recording_here() ||
	    hl_destination.kind < HL_DESTINATION_NAMED || hl_current.has_finished ||
	    (path && !hl_sys_exists(path)) || !hl_lock(&hl_current.start_lock))
		return hl_signals_before_exec();
	before_exec.thread = &hl_tls;
	hl_mask_adopt();
	hl_header_check();
	finish_files();
	hl_signals_before_exec();
	return true;
}

void hl_exec_undo(void)
{
	hl_signals_after_exec();
	if (HL_LOAD(before_exec.thread) != &hl_tls)
		return;
	before_exec.thread = NULL;
	hl_dumper_reopen();
	if (*before_exec.record) {
		hl_sys_unlink(before_exec.record);
		hl_sys_unlink(before_exec.profile);
	}
	if (*before_exec.parked)
		hl_sys_rename(before_exec.parked, hl_destination.profile);
	hl_trace_follow(hl_destination.profile);
	hl_profile_close(HL_STATE_STARTED);
	if (!HL_SETTING(OUTPUT_SNAPSHOT))
		hl_record_file_remove();
	hl_record_file_reopen();
	if (HL_SETTING(OUTPUT_SNAPSHOT))
		hl_totals_write_interim_record();
	hl_unlock(&hl_current.start_lock);
}
