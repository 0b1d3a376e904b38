#include "store/place.h"

#include "base/program.h"
#include "base/selection.h"
#include "base/settings.h"
#include "common/bulky.h"
#include "common/clear.h"
#include "common/files.h"
#include "common/sys.h"

#include <string.h>
#include <sys/file.h>

struct hl_place hl_place HL_BULKY;

static void name_profile(char profile[PATH_MAX], const char *record)
{
	struct hl_text text = hl_text_in(profile, PATH_MAX);

	hl_name_beside(&text, record, HL_PROFILE_SUFFIX);
}

int hl_place_free_name(int attempt, char record[PATH_MAX], char profile[PATH_MAX])
{
	for (;; attempt++) {
		struct hl_text text = hl_text_in(record, PATH_MAX);

		hl_run_procs_folder(&hl_place.run, &text);
		hl_name_add_process(&text, hl_place.self.program, hl_place.self.pid, attempt,
		                    (uint32_t)hl_place.run.id);
		name_profile(profile, record);
		if (!hl_sys_exists(record) && !hl_sys_exists(profile))
			return attempt;
	}
}

bool hl_place_try_next_name(void)
{
	if (hl_place.kind != HL_PLACE_PROCS)
		return false;
	hl_place.attempt = hl_place_free_name(hl_place.attempt + 1, hl_place.record, hl_place.profile);
	return true;
}

void hl_place_parked_profile(char path[PATH_MAX])
{
	struct hl_text text = hl_text_in(path, PATH_MAX);

	hl_text_add_bytes(&text, hl_place.record, (size_t)(strrchr(hl_place.record, '/') - hl_place.record));
	hl_text_format(&text, "/.heapline-%lx.%08x" HL_PARKED_SUFFIX, hl_identity_key(&hl_place.self),
	               (uint32_t)hl_place.run.id);
}

bool hl_place_owns(const struct hl_record *record)
{
	return record->pid == hl_place.self.pid && strcmp(record->host, hl_place.self.host) == 0;
}

bool hl_place_is_taken(void)
{
	enum { ROUNDING_NS = 1000000 };
	struct hl_record found;
	struct stat status;

	if (hl_record_read_owner(hl_place.record, &found) < 0 || hl_place_owns(&found))
		return false;
	hl_sys_stat(hl_place.record, &status);
	return hl_nanoseconds(status.st_mtim) - found.elapsed_ns + ROUNDING_NS >= hl_place.run.start_unix_ns;
}

/* Siblings may expand the name alike, and the first one gets it. A file from before the run is replaced. */
static bool take_own_name(void)
{
	static HL_BULKY struct hl_draft draft;
	struct hl_record record = hl_identity_record(&hl_place.self), found;
	struct stat status;

	if (hl_sys_stat(hl_place.record, &status) == 0) {
		bool is_record =
			S_ISREG(status.st_mode) && hl_record_read_owner(hl_place.record, &found) == 0;
		if (!is_record ||
		    (!hl_place_owns(&found) && hl_nanoseconds(status.st_mtim) >= hl_place.run.start_unix_ns))
			return false;
		hl_sys_unlink(hl_place.record);
	}
	if (hl_record_write(&draft, hl_place.record, &record, HL_ONLY_IF_NEW) < 0)
		return false;
	hl_profile_remove(hl_place.profile);
	hl_clear_companions(hl_place.record);
	return true;
}

static int lock_folder_of(char *path)
{
	enum { ATTEMPTS = 100 };
	struct timespec pause = { .tv_nsec = 1000000 };
	char *name = strrchr(path, '/') + 1, first = *name;

	*name = '\0';
	int fd = hl_sys_open(path, O_RDONLY | O_DIRECTORY);
	*name = first;
	for (int i = 0; i < ATTEMPTS && HL_SYS(SYS_flock, fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK; i++)
		HL_SYS(SYS_nanosleep, &pause, NULL);
	return fd;
}

static bool has_own_name(void)
{
	const struct hl_run *run = &hl_place.run;
	uint64_t expansion_hash;

	if (run->flags & HL_RUN_ROOT_IS_RANK || !strchr(HL_SETTING_TEXT(OUTPUT_NAME), '%') ||
	    hl_run_expand(run, &hl_place.self, HL_SETTING_TEXT(OUTPUT_NAME), hl_place.record,
	                  &expansion_hash) < 0 ||
	    expansion_hash == run->expansion_hash)
		return false;
	name_profile(hl_place.profile, hl_place.record);
	int folder = lock_folder_of(hl_place.record);
	bool taken = take_own_name();
	hl_sys_close(folder);
	return taken;
}

static enum hl_place_kind choose(void)
{
	if (!*hl_place.run.name)
		return HL_PLACE_NONE;
	if (hl_place.is_root) {
		struct hl_text text = HL_TEXT(hl_place.record);
		hl_run_root_record(&hl_place.run, &text);
		if (hl_place.run.flags & HL_RUN_STREAM)
			return HL_PLACE_STREAM;
		name_profile(hl_place.profile, hl_place.record);
		return HL_PLACE_NAMED;
	}
	if (hl_place.run.flags & HL_RUN_STREAM || hl_place.is_left_out)
		return HL_PLACE_NONE;
	if (has_own_name())
		return HL_PLACE_NAMED;
	hl_place.attempt = hl_place_free_name(1, hl_place.record, hl_place.profile);
	return HL_PLACE_PROCS;
}

static void remove_parked_profile(void)
{
	static HL_BULKY char parked[PATH_MAX];

	hl_place_parked_profile(parked);
	hl_sys_unlink(parked);
}

/* What an earlier image left would read as a process that was killed, or that ran a program unseen. */
static void withdraw(void)
{
	struct hl_record found;
	uint64_t expansion_hash;

	if (hl_place.is_root) {
		if (hl_record_read_owner(hl_place.record, &found) == 0 && hl_place_owns(&found))
			hl_sys_unlink(hl_place.record);
		return;
	}
	hl_place_free_name(1, hl_place.record, hl_place.profile);
	remove_parked_profile();
	if (strchr(HL_SETTING_TEXT(OUTPUT_NAME), '%') &&
	    hl_run_expand(&hl_place.run, &hl_place.self, HL_SETTING_TEXT(OUTPUT_NAME), hl_place.record,
	                  &expansion_hash) == 0)
		remove_parked_profile();
}

/* After exec, the new image owns the name, unless a newer run has taken it meanwhile. */
static void remove_earlier_image(void)
{
	if (!hl_place.is_root) {
		remove_parked_profile();
	} else if (!hl_place_is_taken()) {
		hl_place.clear_error = hl_profile_remove(hl_place.profile);
		hl_clear_companions(hl_place.record);
	}
}

void hl_place_start_image(void)
{
	char *const *environment = hl_program.environment;
	const char *inherited = hl_environment_get(environment, HL_RUN_VARIABLE);
	struct hl_run *run = &hl_place.run;

	hl_identity_read(&hl_place.self, hl_program.name, environment);
	hl_place.began_run = !inherited || !hl_run_import(run, inherited, HL_SETTING_TEXT(OUTPUT_NAME));
	if (hl_place.began_run) {
		hl_place.name_error =
			hl_run_begin(run, &hl_place.self, HL_SETTING_TEXT(OUTPUT_NAME), environment);
		hl_clear_earlier_run(run, &hl_place.self);
	}
	hl_place.is_root = run->root_key == hl_identity_key(&hl_place.self);
	hl_place.is_root_image = hl_place.is_root;
	hl_place.is_left_out = (!hl_place.is_root && !HL_SETTING(FILTER_CHILDS)) ||
	                       !hl_selection_includes(hl_place.self.job.rank);
	if (hl_place.is_root && hl_place.is_left_out != !!(run->flags & HL_RUN_ROOT_LEFT_OUT)) {
		run->flags ^= HL_RUN_ROOT_LEFT_OUT;
		hl_place.changed_run = true;
	}
	hl_place.kind = choose();
	if (!hl_place.began_run && hl_place.kind >= HL_PLACE_NAMED)
		remove_earlier_image();
	if (hl_place.is_left_out && *run->name && !(run->flags & HL_RUN_STREAM))
		withdraw();
}

void hl_place_start_child(void)
{
	hl_identity_refresh(&hl_place.self);
	hl_place.is_root = false;
	hl_place.is_forked = true;
	hl_place.is_left_out = !HL_SETTING(FILTER_CHILDS);
	hl_place.name_error = 0;
	hl_place.kind = choose();
}
