#include "common/run/run_env.h"

#include "common/run/files.h"
#include "common/sys/process.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <string.h>
#include <unistd.h>

int hl_descriptor_named(const char *path)
{
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };
	uint64_t fd;

	if (strcmp(path, "/dev/stdout") == 0)
		return STDOUT_FILENO;
	if (strcmp(path, "/dev/stderr") == 0)
		return STDERR_FILENO;
	for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
		if (!hl_starts_with(path, folders[i]))
			continue;
		const char *number = path + strlen(folders[i]);
		if (hl_scan_number(&number, 10, &fd) && !*number && fd <= INT32_MAX)
			return (int)fd;
	}
	return -1;
}

/* Replacing a record by rename would replace the link, and not the file that the user meant. */
static int follow_links(char path[PATH_MAX])
{
	enum { MAX_LINKS = 40 };

	for (int links = 0; hl_descriptor_named(path) < 0 && !hl_starts_with(path, "/proc/"); links++) {
		/* The target is read into the unused end of `path`, to spare the stack of a small thread. */
		size_t folder = (size_t)(strrchr(path, '/') + 1 - path), used = strlen(path) + 1;
		if (used + 2 > PATH_MAX)
			return -ENAMETOOLONG;
		char *target = path + used;
		long length = hl_sys_read_link(path, target, PATH_MAX - used);
		if (length < 0)
			break;
		if (hl_file_is_planted(path))
			return -EACCES;
		if (links == MAX_LINKS)
			return -ELOOP;
		if ((size_t)length == PATH_MAX - used - 1)
			return -ENAMETOOLONG;
		memmove(path + (*target == '/' ? 0 : folder), target, (size_t)length + 1);
	}
	return 0;
}

int hl_run_env_expand(const struct hl_run_env *run, const struct hl_identity *self, const char *pattern,
                      char path[PATH_MAX], uint64_t *expansion_hash)
{
	enum { ROOM_FOR_PROCS = 224 };
	struct hl_name_values values = { self->program, self->host, self->pid, self->job.rank,
		                         &self->job.slurm };
	struct hl_strbuf text = hl_strbuf_in(path, PATH_MAX - ROOM_FOR_PROCS);

	if (*pattern != '/') {
		if (*run->folder != '/')
			return -ENOENT;
		hl_strbuf_format(&text, "%s%s", run->folder, run->folder[1] ? "/" : "");
	}
	hl_name_expand(&text, pattern, &values);
	*expansion_hash = hl_hash_string(0, path);
	return text.cut ? -ENAMETOOLONG : follow_links(path);
}

static bool has_rank_or_pid(const char *pattern)
{
	return strstr(pattern, "%r") || strstr(pattern, "%p") || strstr(pattern, "%2");
}

bool hl_run_env_ranks_share_name(const char *pattern)
{
	return !has_rank_or_pid(pattern) && !strstr(pattern, "%h");
}

static bool differs_from_rank_0(const struct hl_job *job, const char *pattern)
{
	/* With %h, only the first rank on a host can be sure that it is not on rank 0's. */
	return has_rank_or_pid(pattern) || (strstr(pattern, "%h") && job->rank_on_host == 0);
}

static int name_root(struct hl_run_env *run, const struct hl_identity *self, const char *pattern)
{
	struct stat status;
	int result = hl_run_env_expand(run, self, pattern, run->name, &run->expansion_hash);

	if (result < 0)
		return result;
	run->stream = hl_file_id_of(hl_descriptor_named(run->name));
	bool exists = hl_sys_stat(run->name, &status) == 0;
	if ((exists && S_ISDIR(status.st_mode)) || !strrchr(run->name, '/')[1])
		return -EISDIR;
	if ((exists && !S_ISREG(status.st_mode)) || hl_descriptor_named(run->name) >= 0 ||
	    hl_starts_with(run->name, "/proc/"))
		run->flags |= HL_RUN_STREAM;
	else if (self->job.rank > 0 && !differs_from_rank_0(&self->job, pattern))
		run->flags |= HL_RUN_ROOT_IS_RANK;
	if (self->job.rank >= 0 && self->job.rank_count != 1 && !has_rank_or_pid(pattern))
		run->flags |= HL_RUN_HAS_PEERS;
	return run->flags & HL_RUN_STREAM && hl_file_is_planted(run->name) ? -EACCES : 0;
}

int hl_run_env_begin(struct hl_run_env *run, const struct hl_identity *self, const char *pattern,
                     char *const *environment)
{
	memset(run, 0, sizeof *run);
	run->start_unix_ns = hl_unix_time_ns();
	run->root_key = hl_identity_key(self);
	run->pattern_hash = hl_hash_string(0, pattern);
	run->root_stderr = hl_file_id_of(STDERR_FILENO);
	run->umask = (uint64_t)HL_SYS(SYS_umask, S_IRWXG | S_IRWXO);
	HL_SYS(SYS_umask, run->umask);
	if (self->job.rank < 0) {
		run->id = run->start_unix_ns << 32 | hl_name_tag_of_root(self->host, self->pid);
	} else {
		run->root_rank = (uint64_t)self->job.rank;
		if (hl_job_launch_key(&self->job, environment, &run->id))
			run->flags |= HL_RUN_UNIQUE_TAG;
	}
	if (!*pattern)
		return 0;
	if (!hl_cache_folder_find(&run->cache, environment, HL_CACHE_BINARIES))
		run->cache.path[0] = '\0';
	HL_SYS(SYS_getcwd, run->folder, sizeof run->folder);
	int result = name_root(run, self, pattern);
	if (result < 0)
		run->name[0] = '\0';
	return result;
}

void hl_run_env_move(struct hl_run_env *run, uint32_t slot)
{
	HL_STORE(run->moved_to, 1ULL << 32 | slot);
}

void hl_run_env_name(const struct hl_run_env *run, struct hl_strbuf *path, const char *suffix)
{
	uint64_t moved_to = HL_LOAD(run->moved_to);

	if (moved_to)
		hl_name_in_slot(path, run->name, (uint32_t)moved_to, suffix ? suffix : ".csv");
	else if (suffix)
		hl_name_beside(path, run->name, suffix);
	else
		hl_strbuf_add(path, run->name);
}

void hl_run_env_procs_folder(const struct hl_run_env *run, struct hl_strbuf *path)
{
	hl_run_env_name(run, path, HL_PROCS_SUFFIX);
}

void hl_run_env_root_record(const struct hl_run_env *run, struct hl_strbuf *path)
{
	if (run->flags & HL_RUN_ROOT_IS_RANK) {
		hl_run_env_procs_folder(run, path);
		if (run->flags & HL_RUN_RANK_IS_TAKEN)
			hl_name_add_taken_rank(path, (int)run->root_rank, (uint32_t)run->root_key,
			                       (uint32_t)run->id);
		else
			hl_name_add_rank(path, (int)run->root_rank, (uint32_t)run->id);
	} else {
		hl_run_env_name(run, path, NULL);
	}
}

static const char *without_users_folders(const char *path)
{
	const char *name = hl_path_name(path), *earlier = strstr(path, HL_EARLIER_SUFFIX "/");

	if (!earlier || earlier + strlen(HL_EARLIER_SUFFIX "/") != name)
		return name;
	const char *slash = memrchr(path, '/', (size_t)(earlier - path));
	return slash ? slash + 1 : path;
}

const char *hl_run_env_relative(const struct hl_run_env *run, const char *path, bool is_hidden)
{
	if (is_hidden)
		return without_users_folders(path);
	size_t length = strlen(run->folder);
	bool is_inside = length > 1 && strncmp(path, run->folder, length) == 0 && path[length] == '/' &&
	                 path[length + 1] != '-';

	return is_inside ? path + length + 1 : path;
}

/* The value is the numbers before `folder`, these three lengths, the cache, the folder and the name. */
enum { HOME_LENGTH, CACHE_LENGTH, FOLDER_LENGTH, LENGTHS };
enum { NUMBERS = offsetof(struct hl_run_env, folder) / sizeof(uint64_t) };

void hl_run_env_export(const struct hl_run_env *run, struct hl_strbuf *value)
{
	uint64_t numbers[NUMBERS];

	memcpy(numbers, run, sizeof numbers);
	for (int i = 0; i < NUMBERS; i++)
		hl_strbuf_format(value, "%lx:", numbers[i]);
	hl_strbuf_format(value, "%lx:%lx:%lx:%s%s%s", run->cache.home_length, strlen(run->cache.path),
	                 strlen(run->folder), run->cache.path, run->folder, run->name);
}

bool hl_run_env_import(struct hl_run_env *run, const char *value, const char *pattern)
{
	uint64_t numbers[NUMBERS + LENGTHS];
	const uint64_t *lengths = numbers + NUMBERS;

	for (int i = 0; i < NUMBERS + LENGTHS; i++)
		if (!hl_scan_number(&value, 16, &numbers[i]) || *value++ != ':')
			return false;
	size_t length = strlen(value);
	if (lengths[CACHE_LENGTH] > length || lengths[FOLDER_LENGTH] > length - lengths[CACHE_LENGTH])
		return false;

	struct hl_strbuf cache = HL_TEXT(run->cache.path), folder = HL_TEXT(run->folder),
			 name = HL_TEXT(run->name);
	memcpy(run, numbers, NUMBERS * sizeof *numbers);
	run->cache.home_length = lengths[HOME_LENGTH];
	hl_strbuf_add_bytes(&cache, value, lengths[CACHE_LENGTH]);
	value += lengths[CACHE_LENGTH];
	hl_strbuf_add_bytes(&folder, value, lengths[FOLDER_LENGTH]);
	hl_strbuf_add(&name, value + lengths[FOLDER_LENGTH]);
	return !cache.cut && !folder.cut && !name.cut && (!*run->name || *run->name == '/') &&
	       run->pattern_hash == hl_hash_string(0, pattern);
}
