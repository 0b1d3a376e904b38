#include "store/destination_start.h"

#include "base/program.h"
#include "base/selection.h"
#include "base/settings.h"
#include "common/run/files.h"
#include "common/run/name_lock.h"
#include "common/run/procs.h"
#include "store/destination.h"

#include <string.h>
#include <unistd.h>

static HL_LARGE_BSS struct hl_run_env own_name;

/* Whether the path leads to the program's stdout or stderr, which must not be replaced. */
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

/* Siblings may expand the pattern to the same name, and the first one gets it. */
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

/* Whether output:name expands to another name for this descendant than for the root, and that name could be
 * taken. */
static bool has_own_name(void)
{
	const struct hl_run_env *run = &hl_destination.run;
	uint64_t expansion_hash;

	if (run->flags & HL_RUN_ROOT_IS_RANK || !strchr(HL_SETTING_TEXT(OUTPUT_NAME), '%') ||
	    hl_destination_is_unreachable() ||
	    hl_run_env_expand(run, &hl_destination.self, HL_SETTING_TEXT(OUTPUT_NAME), hl_destination.record,
	                      &expansion_hash) < 0 ||
	    expansion_hash == run->expansion_hash)
		return false;
	hl_path_beside(hl_destination.profile, hl_destination.record, HL_PROFILE_SUFFIX);
	memcpy(&own_name, run, offsetof(struct hl_run_env, folder));
	memcpy(own_name.name, hl_destination.record, strlen(hl_destination.record) + 1);
	own_name.flags &= ~(uint64_t)HL_RUN_HAS_PEERS;
	own_name.moved_to = 0;
	hl_destination.home = &own_name;
	hl_destination_lock_name(hl_destination.home->name, HL_START_PATIENCE_MS);
	if (take_own_name())
		return true;
	hl_destination_unlock_name();
	hl_destination.home = &hl_destination.run;
	return false;
}

static bool has_files(void)
{
	return *hl_destination.run.name && !(hl_destination.run.flags & HL_RUN_STREAM);
}

static enum hl_destination_kind choose(void)
{
	if (!*hl_destination.run.name)
		return HL_DESTINATION_NONE;
	if (hl_destination.is_root && has_files() && !(hl_destination.home->flags & HL_RUN_ROOT_IS_RANK))
		hl_destination_lock_name(hl_destination.home->name, HL_START_PATIENCE_MS);
	if (has_files())
		hl_destination_find_moved_run(&hl_destination.run);
	if (hl_destination.is_root) {
		struct hl_strbuf text = hl_strbuf_in(hl_destination.record, PATH_MAX);
		hl_run_env_root_record(&hl_destination.run, &text);
		if (hl_destination.run.flags & HL_RUN_STREAM)
			return HL_DESTINATION_STREAM;
		hl_path_beside(hl_destination.profile, hl_destination.record, HL_PROFILE_SUFFIX);
		return HL_DESTINATION_NAMED;
	}
	if (hl_destination.run.flags & HL_RUN_STREAM || hl_destination.is_left_out)
		return HL_DESTINATION_NONE;
	if (has_own_name())
		return HL_DESTINATION_NAMED;
	if (hl_file_is_planted(hl_destination_procs_folder(hl_destination.record).data)) {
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

/* For an image that a filter leaves out. The files of its earlier image would read as a process that was
 * killed, or that ran a program unseen. */
static void remove_files_of_left_out(void)
{
	uint64_t expansion_hash;

	if (hl_destination.is_root) {
		if (hl_destination_has_own_record())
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

/* After exec, the new image owns the name. */
static void remove_earlier_image(void)
{
	if (!hl_destination.is_root) {
		remove_parked_profile();
		return;
	}
	if (!hl_sys_exists(hl_destination.profile) && hl_destination_has_own_record()) { /* the launcher's */
		hl_companions_remove(hl_destination.record);
		return;
	}
	hl_destination_resolve_rival();
	if (!hl_destination_has_rival()) {
		hl_destination.clear_error = hl_file_remove(hl_destination.profile, HL_PROFILE_MAGIC);
		hl_companions_remove(hl_destination.record);
	}
}

static void begin_run(char *const *environment)
{
	struct hl_run_env *run = &hl_destination.run;

	hl_destination.name_error =
		hl_run_env_begin(run, &hl_destination.self, HL_SETTING_TEXT(OUTPUT_NAME), environment);
	hl_files_add_umask((unsigned)run->umask);
	if (!has_files())
		return;
	hl_destination_lock_name(hl_clear_name_to_lock(run), HL_START_PATIENCE_MS);
	hl_destination.name_error = clear(run);
	if (hl_destination.name_error)
		run->name[0] = '\0';
}

/* A daemon may first allocate long after its parent has exited. A newer run may by then have replaced this
 * run's files. */
static void avoid_newer_run(void)
{
	struct hl_run_env *run = &hl_destination.run;
	struct hl_saved_process found;

	if (!has_files() || run->moved_to || run->flags & HL_RUN_HAS_PEERS ||
	    hl_destination_is_unreachable() || !hl_saved_process_read(&found, run->name) ||
	    (found.has_profile
	             ? found.run_id == run->id
	             : found.owner.rank >= 0 ||
	                       hl_name_tag_of_root(found.owner.host, found.owner.pid) == (uint32_t)run->id))
		return;
	hl_destination_lock_name(hl_destination.home->name, HL_WRITE_PATIENCE_MS);
	if (!hl_destination_find_moved_run(run))
		hl_clear_step_aside(run);
	hl_destination_unlock_name();
}

void hl_destination_start_image(void)
{
	char *const *environment = hl_program.environment;
	const char *inherited = hl_environment_get(environment, HL_RUN_VARIABLE);
	struct hl_run_env *run = &hl_destination.run;

	hl_destination_reset();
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
		remove_files_of_left_out();
}

void hl_destination_start_child(void)
{
	int parent = hl_destination.self.pid;

	hl_destination_reset();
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
	/* The parked profile was moved with the run. */
	if (hl_destination.record != before && !hl_destination.is_forked)
		remove_parked_profile();
}
