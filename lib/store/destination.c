#include "store/destination.h"

#include "base/lock.h"
#include "base/tls.h"
#include "common/run/earlier.h"
#include "common/run/name_lock.h"
#include "common/run/names.h"
#include "common/sys/sys.h"

#include <string.h>

#ifndef O_TMPFILE
#define O_TMPFILE (020000000 | O_DIRECTORY)
#endif

struct hl_destination hl_destination HL_LARGE_BSS;
struct hl_clearing hl_destination_clearing HL_LARGE_BSS;

/* The paths before and after a move to run.earlier. Other threads may still be reading the first pair when a
 * move fills the second. */
static HL_LARGE_BSS struct {
	char record[PATH_MAX], profile[PATH_MAX];
} names[2];

/* The output folder, as hl_destination_remember_folder found it. */
static HL_LARGE_BSS char folder[PATH_MAX], procs_folder[PATH_MAX];
static struct hl_file_id folder_id;
static bool is_remembered;

static struct destination_hold {
	struct hl_lock lock;
	const struct hl_tls *holder;
	int depth;
	bool has_name_lock;
} holding;

struct hl_strbuf hl_destination_procs_folder(char path[PATH_MAX])
{
	struct hl_strbuf text = hl_strbuf_in(path, PATH_MAX);

	hl_run_env_procs_folder(&hl_destination.run, &text);
	return text;
}

char *hl_destination_marker(char path[PATH_MAX], const char *name)
{
	struct hl_strbuf text = hl_destination_procs_folder(path);

	hl_name_add_mark(&text, name, (uint32_t)hl_destination.run.id);
	return path;
}

void hl_destination_remember_folder(void)
{
	const char *name = hl_destination.run.name;

	if (is_remembered || !*name)
		return;
	struct hl_strbuf text = HL_TEXT(folder);
	hl_strbuf_add_bytes(&text, name, (size_t)(hl_path_name(name) - name));
	hl_destination_procs_folder(procs_folder);
	folder_id = hl_file_id_at(folder);
	HL_PUBLISH(is_remembered, true);
}

bool hl_destination_is_unreachable(void)
{
	return HL_ACQUIRE(is_remembered) && !hl_file_id_equal(hl_file_id_at(folder), folder_id);
}

bool hl_destination_bars_new_files(void)
{
	if (!HL_ACQUIRE(is_remembered))
		return false;
	/* Only a real attempt meets every kind of barrier. O_TMPFILE makes a file with no name. */
	int fd = hl_destination_is_unreachable()
	                 ? -EACCES
	                 : hl_sys_open(hl_sys_exists(procs_folder) ? procs_folder : folder,
	                               O_TMPFILE | O_RDWR);
	if (fd >= 0)
		hl_sys_close(fd);
	return fd == -EACCES || fd == -EPERM || fd == -EROFS || fd == -EMFILE;
}

int hl_destination_free_name(int attempt, char record[PATH_MAX], char profile[PATH_MAX])
{
	for (;; attempt++) {
		struct hl_strbuf text = hl_destination_procs_folder(record);
		hl_name_add_process(&text, hl_destination.self.program, hl_destination.self.pid, attempt,
		                    (uint32_t)hl_destination.run.id);
		hl_path_beside(profile, record, HL_PROFILE_SUFFIX);
		if (!hl_sys_exists(record) && !hl_sys_exists(profile))
			return attempt;
	}
}

bool hl_destination_try_next_name(void)
{
	if (hl_destination.kind != HL_DESTINATION_PROCS)
		return false;
	hl_destination.attempt = hl_destination_free_name(hl_destination.attempt + 1, hl_destination.record,
	                                                  hl_destination.profile);
	return true;
}

void hl_destination_parked_profile(char path[PATH_MAX])
{
	struct hl_strbuf text = hl_strbuf_in(path, PATH_MAX);

	hl_strbuf_add_bytes(&text, hl_destination.record,
	                    (size_t)(strrchr(hl_destination.record, '/') - hl_destination.record));
	hl_strbuf_format(&text, "/.heapline-%lx.%08x" HL_PARKED_SUFFIX, hl_identity_key(&hl_destination.self),
	                 (uint32_t)hl_destination.run.id);
}

bool hl_destination_owns(const struct hl_record *record)
{
	return record->pid == hl_destination.self.pid && strcmp(record->host, hl_destination.self.host) == 0;
}

bool hl_destination_has_own_record(void)
{
	struct hl_record found;

	return hl_record_read_owner(hl_destination.record, &found) == 0 && hl_destination_owns(&found);
}

bool hl_destination_has_rival(void)
{
	enum { ROUNDING_NS = 1000000 };
	struct hl_record found;
	struct stat status;

	if (hl_record_read_owner(hl_destination.record, &found) < 0 || hl_destination_owns(&found))
		return false;
	hl_sys_stat(hl_destination.record, &status);
	return hl_nanoseconds(status.st_mtim) - found.elapsed_ns + ROUNDING_NS >=
	       hl_destination.run.start_unix_ns;
}

/* Whether this process's record has the run's own name, which a newer run would want. */
static bool has_the_name(void)
{
	return hl_destination.kind == HL_DESTINATION_NAMED &&
	       !(hl_destination.home->flags & HL_RUN_ROOT_IS_RANK);
}

void hl_destination_lock_name(const char *name, int patience_ms)
{
	if (!holding.has_name_lock)
		hl_name_lock(name, patience_ms);
	holding.has_name_lock = true;
}

void hl_destination_unlock_name(void)
{
	if (holding.has_name_lock)
		hl_name_unlock();
	holding.has_name_lock = false;
}

static void take_moved_names(void)
{
	struct hl_strbuf record = HL_TEXT(names[1].record);

	if (has_the_name()) {
		hl_run_env_name(hl_destination.home, &record, NULL);
	} else {
		hl_run_env_procs_folder(hl_destination.home, &record);
		hl_strbuf_format(&record, "/%s", hl_path_name(hl_destination.record));
	}
	hl_path_beside(names[1].profile, names[1].record, HL_PROFILE_SUFFIX);
	HL_PUBLISH(hl_destination.record, names[1].record);
	HL_PUBLISH(hl_destination.profile, names[1].profile);
}

bool hl_destination_find_moved_run(struct hl_run_env *run)
{
	uint32_t slot;

	if (run->moved_to || !hl_earlier_find(run, &slot))
		return false;
	hl_run_env_move(run, slot);
	return true;
}

/* A process in run.procs writes without the name's lock, so the move may have missed its latest files. */
static void follow(bool has_just_written)
{
	if (hl_destination.kind < HL_DESTINATION_NAMED || hl_destination_is_unreachable() ||
	    !hl_destination_find_moved_run(hl_destination.home))
		return;
	/* Taking the name's lock waits for the end of the move. */
	hl_destination_lock_name(hl_destination.home->name, HL_WRITE_PATIENCE_MS);
	take_moved_names();
	if (!has_the_name() && (has_just_written || (!hl_sys_exists(hl_destination.record) &&
	                                             !hl_sys_exists(hl_destination.profile))))
		hl_earlier_move_process(names[0].record, hl_destination.record);
}

/* Takes the recursive lock of hl_destination_hold. True only for the outermost hold. */
static bool enter(void)
{
	if (HL_LOAD(holding.holder) != &hl_tls) {
		if (!hl_lock(&holding.lock))
			return false;
		HL_STORE(holding.holder, &hl_tls);
	}
	return ++holding.depth == 1;
}

static void leave(bool has_written)
{
	if (HL_LOAD(holding.holder) != &hl_tls || --holding.depth > 0)
		return;
	if (has_written && !has_the_name())
		follow(true);
	hl_destination_unlock_name();
	HL_STORE(holding.holder, NULL);
	hl_unlock(&holding.lock);
}

void hl_destination_reset(void)
{
	holding = (struct destination_hold){ 0 };
	hl_destination.home = &hl_destination.run;
	hl_destination.record = names[0].record;
	hl_destination.profile = names[0].profile;
	enter();
}

void hl_destination_follow(void)
{
	if (enter())
		follow(false);
	leave(false);
}

void hl_destination_hold(void)
{
	if (!enter())
		return;
	if (has_the_name() && !hl_destination.home->moved_to && !hl_destination_is_unreachable())
		hl_destination_lock_name(hl_destination.home->name, HL_WRITE_PATIENCE_MS);
	follow(false);
}

void hl_destination_release(void)
{
	leave(true);
}

void hl_destination_resolve_rival(void)
{
	struct hl_saved_process found;

	if (!has_the_name() || hl_destination.home->moved_to ||
	    !hl_saved_process_read(&found, hl_destination.record) ||
	    (hl_destination_owns(&found.owner) &&
	     (!found.has_profile || found.is_caller || found.run_id == hl_destination.run.id)))
		return;
	hl_clear_rival(hl_destination.home, &found, &hl_destination_clearing);
	if (hl_destination.home->moved_to)
		take_moved_names();
}
