#include "store/destination.h"

#include "base/lock.h"
#include "base/program.h"
#include "base/selection.h"
#include "base/settings.h"
#include "base/tls.h"
#include "common/format/profile.h"
#include "common/run/earlier.h"
#include "common/run/files.h"
#include "common/run/name_lock.h"
#include "common/run/procs.h"
#include "common/sys/large_bss.h"
#include "common/sys/sys.h"
#include "store/output_folder.h"

#include <string.h>
#include <unistd.h>

struct hl_destination hl_destination HL_LARGE_BSS;
struct hl_clearing hl_destination_clearing HL_LARGE_BSS;

/* Other threads may still be reading the first pair when a move fills the second. */
static HL_LARGE_BSS struct {
	char record[PATH_MAX], profile[PATH_MAX];
} names[2];

/* The run whose name this process's files go by. A descendant with a name of its own is moved by itself. */
static struct hl_run_env *home = &hl_destination.run;
static HL_LARGE_BSS struct hl_run_env own_name;

static struct holding {
	struct hl_lock lock;
	const struct hl_tls *holder;
	int depth;
	bool has_name_lock;
} holding;

static void name_profile(char profile[PATH_MAX], const char *record)
{
	struct hl_strbuf text = hl_strbuf_in(profile, PATH_MAX);

	hl_name_beside(&text, record, HL_PROFILE_SUFFIX);
}

int hl_destination_free_name(int attempt, char record[PATH_MAX], char profile[PATH_MAX])
{
	for (;; attempt++) {
		struct hl_strbuf text = hl_strbuf_in(record, PATH_MAX);

		hl_run_env_procs_folder(&hl_destination.run, &text);
		hl_name_add_process(&text, hl_destination.self.program, hl_destination.self.pid, attempt,
		                    (uint32_t)hl_destination.run.id);
		name_profile(profile, record);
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

/* Whether its record is the one that a newer run would replace. */
static bool has_the_name(void)
{
	return hl_destination.kind == HL_DESTINATION_NAMED && !(home->flags & HL_RUN_ROOT_IS_RANK);
}

static void lock_name(int patience_ms)
{
	if (!holding.has_name_lock)
		hl_name_lock(home->name, patience_ms);
	holding.has_name_lock = true;
}

static void unlock_name(void)
{
	if (holding.has_name_lock)
		hl_name_unlock();
	holding.has_name_lock = false;
}

static void take_moved_names(void)
{
	struct hl_strbuf record = HL_TEXT(names[1].record);

	if (has_the_name()) {
		hl_run_env_name(home, &record, NULL);
	} else {
		hl_run_env_procs_folder(home, &record);
		hl_strbuf_format(&record, "/%s", hl_path_name(hl_destination.record));
	}
	name_profile(names[1].profile, names[1].record);
	HL_PUBLISH(hl_destination.record, names[1].record);
	HL_PUBLISH(hl_destination.profile, names[1].profile);
}

static bool find_run(struct hl_run_env *run)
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
	if (hl_destination.kind < HL_DESTINATION_NAMED || hl_output_folder_is_lost() || !find_run(home))
		return;
	lock_name(HL_WRITE_PATIENCE_MS); /* waits for the end of the move */
	take_moved_names();
	if (!has_the_name() && (has_just_written || (!hl_sys_exists(hl_destination.record) &&
	                                             !hl_sys_exists(hl_destination.profile))))
		hl_earlier_move_process(names[0].record, hl_destination.record);
}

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
	unlock_name();
	HL_STORE(holding.holder, NULL);
	hl_unlock(&holding.lock);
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
	if (has_the_name() && !home->moved_to && !hl_output_folder_is_lost())
		lock_name(HL_WRITE_PATIENCE_MS);
	follow(false);
}

void hl_destination_release(void)
{
	leave(true);
}

void hl_destination_resolve_rival(void)
{
	struct hl_saved_process found;

	if (!has_the_name() || home->moved_to || !hl_saved_process_read(&found, hl_destination.record) ||
	    (hl_destination_owns(&found.owner) &&
	     (!found.has_profile || found.is_caller || found.run_id == hl_destination.run.id)))
		return;
	hl_clear_rival(home, &found, &hl_destination_clearing);
	if (home->moved_to)
		take_moved_names();
}

/* The program is about to write there. */
static bool is_standard_stream(const char *path)
{
	struct hl_file_id file = hl_file_id_at(path);

	return hl_file_id_equal(file, hl_file_id_of(STDOUT_FILENO)) ||
	       hl_file_id_equal(file, hl_file_id_of(STDERR_FILENO));
}

static int clear(struct hl_run_env *run)
{
	int result = is_standard_stream(run->name) ? -EEXIST : hl_clear_check(run, &hl_destination_clearing);

	return result < 0 ? result
	                  : hl_clear_earlier_run(run, &hl_destination.self, &hl_destination_clearing);
}

/* Siblings may expand the name alike, and the first one gets it. */
static bool take_own_name(void)
{
	static HL_LARGE_BSS struct hl_draft draft;
	struct hl_record record = hl_identity_record(&hl_destination.self);
	struct hl_saved_process found;
	struct stat status;

	if (hl_sys_stat(hl_destination.record, &status) == 0 && !S_ISREG(status.st_mode))
		return false;
	if (hl_saved_process_read(&found, hl_destination.record) &&
	    found.began_ns >= hl_destination.run.start_unix_ns) {
		if (!hl_destination_owns(&found.owner))
			return false;
		hl_process_files_remove(hl_destination.record); /* those of its earlier image */
	}
	if (clear(&own_name) == 0)
		return hl_record_write(&draft, hl_destination.record, &record, NULL, HL_ONLY_IF_NEW) == 0;
	hl_destination_clearing.why = NULL;
	return false;
}

static bool has_own_name(void)
{
	const struct hl_run_env *run = &hl_destination.run;
	uint64_t expansion_hash;

	if (run->flags & HL_RUN_ROOT_IS_RANK || !strchr(HL_SETTING_TEXT(OUTPUT_NAME), '%') ||
	    hl_output_folder_is_lost() ||
	    hl_run_env_expand(run, &hl_destination.self, HL_SETTING_TEXT(OUTPUT_NAME), hl_destination.record,
	                      &expansion_hash) < 0 ||
	    expansion_hash == run->expansion_hash)
		return false;
	name_profile(hl_destination.profile, hl_destination.record);
	memcpy(&own_name, run, offsetof(struct hl_run_env, folder));
	memcpy(own_name.name, hl_destination.record, strlen(hl_destination.record) + 1);
	own_name.flags &= ~(uint64_t)HL_RUN_HAS_PEERS;
	own_name.moved_to = 0;
	home = &own_name;
	lock_name(HL_START_PATIENCE_MS);
	if (take_own_name())
		return true;
	unlock_name();
	home = &hl_destination.run;
	return false;
}

static bool has_files(void)
{
	return *hl_destination.run.name && !(hl_destination.run.flags & HL_RUN_STREAM);
}

static bool is_procs_folder_planted(void)
{
	struct hl_strbuf folder = hl_strbuf_in(hl_destination.record, PATH_MAX);

	hl_run_env_procs_folder(&hl_destination.run, &folder);
	return hl_file_is_planted(hl_destination.record);
}

static enum hl_destination_kind choose(void)
{
	if (!*hl_destination.run.name)
		return HL_DESTINATION_NONE;
	if (hl_destination.is_root && has_files() && !(home->flags & HL_RUN_ROOT_IS_RANK))
		lock_name(HL_START_PATIENCE_MS);
	if (has_files())
		find_run(&hl_destination.run);
	if (hl_destination.is_root) {
		struct hl_strbuf text = hl_strbuf_in(hl_destination.record, PATH_MAX);
		hl_run_env_root_record(&hl_destination.run, &text);
		if (hl_destination.run.flags & HL_RUN_STREAM)
			return HL_DESTINATION_STREAM;
		name_profile(hl_destination.profile, hl_destination.record);
		return HL_DESTINATION_NAMED;
	}
	if (hl_destination.run.flags & HL_RUN_STREAM || hl_destination.is_left_out)
		return HL_DESTINATION_NONE;
	if (has_own_name())
		return HL_DESTINATION_NAMED;
	if (is_procs_folder_planted()) {
		hl_destination.name_error = -EACCES;
		return HL_DESTINATION_NONE;
	}
	hl_destination.attempt = hl_destination_free_name(1, hl_destination.record, hl_destination.profile);
	return HL_DESTINATION_PROCS;
}

static void remove_parked_profile(void)
{
	static HL_LARGE_BSS char parked[PATH_MAX];

	hl_destination_parked_profile(parked);
	hl_sys_unlink(parked);
}

/* What an earlier image left would read as a process that was killed, or that ran a program unseen. */
static void withdraw(void)
{
	struct hl_record found;
	uint64_t expansion_hash;

	if (hl_destination.is_root) {
		if (hl_record_read_owner(hl_destination.record, &found) == 0 && hl_destination_owns(&found))
			hl_sys_unlink(hl_destination.record);
		return;
	}
	hl_destination_free_name(1, hl_destination.record, hl_destination.profile);
	remove_parked_profile();
	if (strchr(HL_SETTING_TEXT(OUTPUT_NAME), '%') &&
	    hl_run_env_expand(&hl_destination.run, &hl_destination.self, HL_SETTING_TEXT(OUTPUT_NAME),
	                      hl_destination.record, &expansion_hash) == 0)
		remove_parked_profile();
}

/* As the launcher leaves it. */
static bool has_only_own_record(void)
{
	struct hl_record found;

	return !hl_sys_exists(hl_destination.profile) &&
	       hl_record_read_owner(hl_destination.record, &found) == 0 && hl_destination_owns(&found);
}

/* After exec, the new image owns the name. */
static void remove_earlier_image(void)
{
	if (!hl_destination.is_root) {
		remove_parked_profile();
		return;
	}
	if (has_only_own_record()) {
		hl_companions_remove(hl_destination.record);
		return;
	}
	hl_destination_resolve_rival();
	if (!hl_destination_has_rival()) {
		hl_destination.clear_error = hl_file_remove(hl_destination.profile, HL_PROFILE_MAGIC);
		hl_companions_remove(hl_destination.record);
	}
}

static void start_holding(void)
{
	holding = (struct holding){ 0 };
	home = &hl_destination.run;
	hl_destination.record = names[0].record;
	hl_destination.profile = names[0].profile;
	enter();
}

static void begin_run(char *const *environment)
{
	struct hl_run_env *run = &hl_destination.run;

	hl_destination.name_error =
		hl_run_env_begin(run, &hl_destination.self, HL_SETTING_TEXT(OUTPUT_NAME), environment);
	hl_files_add_umask((unsigned)run->umask);
	if (!has_files())
		return;
	hl_name_lock(hl_clear_name_to_lock(run), HL_START_PATIENCE_MS);
	holding.has_name_lock = true;
	hl_destination.name_error = clear(run);
	if (hl_destination.name_error)
		run->name[0] = '\0';
}

/* A daemon may first allocate long after its parent has exited, and a newer run has taken that for the end.
 */
static void avoid_newer_run(void)
{
	struct hl_run_env *run = &hl_destination.run;
	struct hl_saved_process found;

	if (!has_files() || run->moved_to || run->flags & HL_RUN_HAS_PEERS || hl_output_folder_is_lost() ||
	    !hl_saved_process_read(&found, run->name) ||
	    (found.has_profile
	             ? found.run_id == run->id
	             : found.owner.rank >= 0 ||
	                       hl_name_tag_of_root(found.owner.host, found.owner.pid) == (uint32_t)run->id))
		return;
	lock_name(HL_WRITE_PATIENCE_MS);
	if (!find_run(run))
		hl_clear_step_aside(run);
	unlock_name();
}

void hl_destination_start_image(void)
{
	char *const *environment = hl_program.environment;
	const char *inherited = hl_environment_get(environment, HL_RUN_VARIABLE);
	struct hl_run_env *run = &hl_destination.run;

	start_holding();
	hl_identity_read(&hl_destination.self, hl_program.name, environment);
	hl_destination.began_run =
		!inherited || !hl_run_env_import(run, inherited, HL_SETTING_TEXT(OUTPUT_NAME));
	if (hl_destination.began_run)
		begin_run(environment);
	else
		hl_files_add_umask((unsigned)run->umask);
	hl_destination.is_root = run->root_key == hl_identity_key(&hl_destination.self);
	hl_destination.is_root_image = hl_destination.is_root;
	hl_destination.is_left_out = (!hl_destination.is_root && !HL_SETTING(FILTER_CHILDS)) ||
	                             !hl_selection_includes(hl_destination.self.job.rank);
	if (hl_destination.is_root && hl_destination.is_left_out != !!(run->flags & HL_RUN_ROOT_LEFT_OUT)) {
		run->flags ^= HL_RUN_ROOT_LEFT_OUT;
		hl_destination.changed_run = true;
	}
	hl_destination.kind = choose();
	if (!hl_destination.began_run && hl_destination.kind >= HL_DESTINATION_NAMED)
		remove_earlier_image();
	if (hl_destination.is_left_out && has_files())
		withdraw();
}

void hl_destination_start_child(void)
{
	int parent = hl_destination.self.pid;

	start_holding();
	hl_identity_refresh(&hl_destination.self);
	hl_destination.is_root = false;
	hl_destination.is_forked = true;
	hl_destination.is_left_out = !HL_SETTING(FILTER_CHILDS);
	hl_destination.name_error = 0;
	if (hl_destination.self.parent_pid != parent && !hl_destination.is_left_out)
		avoid_newer_run();
	hl_destination.kind = choose();
}

void hl_destination_end_start(bool has_only_record)
{
	if (hl_destination.is_root && hl_destination.self.job.rank == 0 && has_files() && !has_only_record) {
		struct hl_record owner = hl_identity_record(&hl_destination.self);
		hl_procs_unmark_launch(hl_destination.run.name, &owner, (uint32_t)hl_destination.run.id);
	}
	const char *before = hl_destination.record;
	hl_destination_release();
	if (hl_destination.record != before && !hl_destination.is_forked) /* it was moved with the rest */
		remove_parked_profile();
}
