#include "report/input/find.h"

#include "common/format/pool.h"
#include "common/options/lists.h"
#include "common/run/files.h"
#include "common/run/marks.h"
#include "common/run/names.h"
#include "common/sys/sys.h"
#include "report/formats/hlprof/pool.h"
#include "report/formats/hlprof/profile.h"
#include "report/input/input.h"
#include "report/input/rotated.h"
#include "report/util/figures.h"
#include "report/util/path.h"

#include <dirent.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define NO_ROOT SIZE_MAX

/* In the order of reading: records claim their profiles and folders. */
enum kind { OTHER_FILE, PROFILE, PROCS_FOLDER, ROTATED_PROFILE, ROTATED_RECORD };

struct entry {
	char *path;
	enum kind kind;
};

struct listing {
	struct entry *items;
	size_t count, capacity;
	bool only_records; /* no link, profile or folder: asking for each record would double the time */
};

static bool has_our_suffix(const char *path)
{
	return hl_ends_with(path, ".csv") || hl_ends_with(path, HL_PROFILE_SUFFIX);
}

static int by_kind_and_name(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->kind != b->kind ? HL_COMPARE(a->kind, b->kind) : strverscmp(a->path, b->path);
}

/* False for what is passed over. */
static bool classify(const struct dirent *found, struct entry *entry)
{
	struct stat status = { .st_mode = S_IFREG };

	if (found->d_name[0] == '.' || hl_ends_with(found->d_name, HL_DRAFT_SUFFIX) ||
	    (found->d_type != DT_REG && stat(entry->path, &status) != 0))
		return false;
	if (S_ISDIR(status.st_mode)) {
		entry->kind = PROCS_FOLDER;
		return hl_ends_with(found->d_name, HL_PROCS_SUFFIX);
	}
	entry->kind = hl_ends_with(found->d_name, HL_PROFILE_SUFFIX)          ? PROFILE
	              : hl_rotated_name_had(found->d_name, HL_PROFILE_SUFFIX) ? ROTATED_PROFILE
	              : hl_rotated_name_had(found->d_name, ".csv")            ? ROTATED_RECORD
	                                                                      : OTHER_FILE;
	return S_ISREG(status.st_mode);
}

static struct listing list_folder(struct hl_run *run, const char *folder)
{
	struct listing listing = { .only_records = true };
	DIR *stream = opendir(folder);

	if (!stream) {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FOLDER, folder, strerror(errno));
		return listing;
	}
	for (const struct dirent *found; (found = readdir(stream));) {
		struct entry entry = { .path = hl_path_join(folder, found->d_name) };
		if (classify(found, &entry)) {
			listing.only_records &= found->d_type == DT_REG && entry.kind == OTHER_FILE;
			HL_PUSH(listing, entry);
		} else {
			free(entry.path);
		}
	}
	closedir(stream);
	HL_SORT(listing, by_kind_and_name);
	return listing;
}

static enum hl_input_source source_in(const struct listing *listing)
{
	return listing->only_records ? HL_INPUT_AMONG_RECORDS : HL_INPUT_IN_FOLDER;
}

static void free_listing(struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		free(listing->items[i].path);
	free(listing->items);
}

static bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The PROGRAM of PROGRAM.PID.TAG.csv, or NULL. */
static char *program_in_name(const char *name)
{
	const char *end = name + strlen(name);

	for (int dots = 0; end && dots < 3; dots++)
		end = memrchr(name, '.', (size_t)(end - name));
	return end ? hl_format("%.*s", (int)(end - name), name) : NULL;
}

/* A record says nothing of its place in the run. Its file name does. Returns whether it is in run.procs. */
static bool place_in_run(const struct hl_run *run, struct hl_process *process)
{
	const char *path = process->record_path ? process->record_path : process->profile.path;
	const char *name = hl_path_name(path);
	char *folder = hl_path_folder(path), *program = program_in_name(name);
	uint32_t tag;
	bool in_procs = hl_ends_with(folder, HL_PROCS_SUFFIX "/") && hl_name_tag(name, &tag);
	bool of_rank = in_procs && !program && hl_starts_with(name, "rank-");

	if (process->profile.path) {
		process->run = process->profile.run_id;
		process->first =
			process->profile.flags & HL_FLAG_ROOT && process->exit_state != HL_EXIT_REPLACED;
	} else {
		process->run = in_procs ? tag : UINT64_MAX - run->processes.count;
		process->first = !in_procs;
	}
	process->first |= of_rank;
	process->owns_name = !in_procs || of_rank;
	if (in_procs && !process->program)
		process->program = program;
	else
		free(program);
	free(folder);
	return in_procs;
}

/* A folder may hold anything, so only what looks like heapline's is worth a complaint. */
static bool is_failure_in_folder(enum hl_input_result result, const char *path)
{
	if (result == HL_INPUT_ABSENT && access(path, F_OK) != 0) /* a running job removes small files */
		return false;
	return hl_input_failed(result) && (result == HL_INPUT_INVALID || has_our_suffix(path));
}

/* 0 for NULL, or for a file that is gone. */
static uint64_t written_at(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 ? hl_nanoseconds(status.st_mtim) : 0;
}

/* Returns 0, 1, or 2 for several, and sets `tag` to one of them. */
static int count_tags(const struct listing *listing, uint32_t *tag)
{
	int count = 0;

	for (size_t i = 0; i < listing->count && count < 2; i++) {
		uint32_t own;
		if (hl_name_tag(listing->items[i].path, &own) && (!count || own != *tag)) {
			*tag = own;
			count++;
		}
	}
	return count;
}

static bool newest_tag(const struct listing *listing, uint32_t *tag)
{
	int tags = count_tags(listing, tag);
	uint64_t newest = 0;

	for (size_t i = 0; tags > 1 && i < listing->count; i++) {
		const char *path = listing->items[i].path;
		uint32_t own;
		uint64_t written = written_at(path);
		if (hl_name_tag(path, &own) && written >= newest) {
			newest = written;
			*tag = own;
		}
	}
	return tags > 0;
}

static bool tag_of_run(const struct hl_process *root, const struct listing *listing, uint32_t *tag)
{
	if (root && root->profile.path)
		*tag = (uint32_t)root->profile.run_id;
	else if (root && root->record.rank < 0)
		*tag = hl_name_tag_of_root(root->record.host, root->record.pid);
	else
		return newest_tag(listing, tag);
	return true;
}

static bool same_image(const struct hl_process *a, const struct hl_process *b)
{
	if (a->profile.path && b->profile.path)
		return a->profile.start_unix_ns == b->profile.start_unix_ns;
	return a->record.allocs == b->record.allocs && a->record.frees == b->record.frees &&
	       a->record.peak_bytes == b->record.peak_bytes;
}

/* Returns false if `process` is the root once more: an image that exec replaced is copied to run.procs, and
 * also stays under the run's name if the next image is not profiled. */
static bool join_root(struct hl_process *root, struct hl_process *process)
{
	process->run = root->run;
	if (!hl_process_same_pid(process, root))
		return true;
	if (same_image(root, process)) {
		root->exit_state = HL_EXIT_REPLACED;
		return false;
	}
	if (!process->profile.path && !process->first)
		process->exit_state = HL_EXIT_REPLACED;
	return true;
}

/* Returns false for a process of another run. */
static bool add_descendant(struct hl_run *run, const char *path, enum hl_input_source source,
                           size_t root_index)
{
	struct hl_process *root = root_index == NO_ROOT ? NULL : &run->processes.items[root_index], process;
	struct hl_error error;
	enum hl_input_result result = hl_input_read(run, path, source, &process, &error);

	if (is_failure_in_folder(result, path))
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FILE, error.message);
	if (result != HL_INPUT_READ)
		return true;
	place_in_run(run, &process);
	bool ours = !root || !root->profile.path || !process.profile.path ||
	            process.profile.run_id == root->profile.run_id;
	if (ours && (!root || join_root(root, &process)))
		HL_PUSH(run->processes, process);
	else
		hl_process_free(&process);
	return ours;
}

static void add_pool_member(struct hl_run *run, const char *path, size_t root_index)
{
	const struct hl_process *root = root_index == NO_ROOT ? NULL : &run->processes.items[root_index];
	struct hl_process process;
	struct hl_error error;
	int result = hl_profile_read(path, &process, NULL, &error);

	if (result < 0 && result != -ENODATA)
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FILE, error.message);
	if (result < 0)
		return;
	process.run = root ? root->run : process.profile.run_id;
	if (root && root->profile.path && root->profile.run_id != process.profile.run_id)
		hl_process_free(&process);
	else
		HL_PUSH(run->processes, process);
}

static void warn_of_full_disk(struct hl_run *run)
{
	if (!hl_diagnostics_have(&run->diagnostics, HL_DIAG_DISK_FULL))
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_DISK_FULL);
}

static bool has_floor_mark(const char *folder, uint32_t tag)
{
	char path[PATH_MAX];
	struct hl_strbuf text = HL_TEXT(path);

	hl_strbuf_add(&text, folder);
	hl_name_add_mark(&text, HL_MARK_FLOOR, tag);
	return access(path, F_OK) == 0;
}

static void add_pool(struct hl_run *run, const char *path, size_t root_index)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint64_t offset = 0;

	if (fd < 0)
		return;
	if (hl_run_claim_input(run, path)) {
		struct hl_pool_part first;
		if (hl_pool_read_part(fd, 0, &first) && first.was_disk_low)
			warn_of_full_disk(run);
		for (char *member; (member = hl_pool_next_member(fd, path, &offset)); free(member))
			add_pool_member(run, member, root_index);
	}
	close(fd);
}

/* Whether a file of the processes from `index` on is at least that new. */
static bool written_since(const struct hl_run *run, size_t index, uint64_t unix_ns)
{
	for (; index < run->processes.count; index++) {
		const struct hl_process *process = &run->processes.items[index];
		if (written_at(process->record_path) >= unix_ns ||
		    written_at(process->profile.path) >= unix_ns)
			return true;
	}
	return false;
}

/* Whether the processes from `start` on show that a filter kept the run's first one from writing. */
static bool first_was_left_out(const struct hl_run *run, size_t start)
{
	for (size_t i = start; i < run->processes.count; i++) {
		const struct hl_profile_facts *facts = &run->processes.items[i].profile;
		bool lacks_rank_0 = facts->rank_filter && !hl_ranks_include(facts->rank_filter, 0);
		if (!lacks_rank_0 && !(facts->flags & HL_FLAG_ROOT_LEFT_OUT))
			return false;
	}
	return true;
}

/* This and the next two return false if nothing there is heapline's. What is in the run already counts. */
static bool add_procs_folder(struct hl_run *run, const char *folder, size_t root_index)
{
	if (!hl_run_claim_input(run, folder))
		return true;
	struct listing listing = list_folder(run, folder);
	uint32_t tag = 0;
	int64_t strangers = 0;
	uint64_t newest_stranger = 0;
	bool found = false;
	bool tagged =
		tag_of_run(root_index == NO_ROOT ? NULL : &run->processes.items[root_index], &listing, &tag);

	for (size_t i = 0; i < listing.count; i++) {
		const char *path = listing.items[i].path;
		uint32_t own_tag;
		if (hl_ends_with(path, HL_POOL_SUFFIX) && hl_name_tag(path, &own_tag) && own_tag == tag)
			add_pool(run, path, root_index);
		if (!has_our_suffix(path))
			continue;
		found = true;
		bool ours = !tagged || (hl_name_tag(path, &own_tag) && own_tag == tag);
		if (!ours)
			hl_run_claim_input(run, path);
		if (!ours || !add_descendant(run, path, source_in(&listing), root_index)) {
			uint64_t written = written_at(path);
			newest_stranger = MAX(newest_stranger, written);
			strangers++;
		}
	}
	if (tagged && has_floor_mark(folder, tag))
		warn_of_full_disk(run);
	if (strangers && root_index != NO_ROOT && !written_since(run, root_index, newest_stranger))
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_NEWER_RUN, folder);
	if (strangers)
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_OTHER_RUNS, folder, hl_count(strangers).text,
		            hl_plural(strangers));
	free_listing(&listing);
	return found;
}

static bool add_run(struct hl_run *run, const char *path, enum hl_input_source source)
{
	bool named = source == HL_INPUT_NAMED;
	struct hl_process process;
	struct hl_error error;
	enum hl_input_result result = hl_input_read(run, path, source, &process, &error);
	char *target = source == HL_INPUT_AMONG_RECORDS ? hl_copy(path) : hl_path_follow(path);
	char *procs = hl_input_beside(target, HL_PROCS_SUFFIX),
	     *pool = hl_input_beside(target, HL_POOL_SUFFIX);
	size_t before = run->processes.count;

	if (named)
		hl_run_claim_input(run, target);
	if (result == HL_INPUT_READ) {
		process.is_named_alone = place_in_run(run, &process) && named;
		HL_PUSH(run->processes, process);
		if (source != HL_INPUT_AMONG_RECORDS)
			add_pool(run, pool, before);
		if (source != HL_INPUT_AMONG_RECORDS && is_folder(procs))
			add_procs_folder(run, procs, before);
	} else if (result == HL_INPUT_ABSENT && named && is_folder(procs)) {
		add_procs_folder(run, procs, NO_ROOT);
	}
	if (result == HL_INPUT_ABSENT && run->processes.count > before) {
		if (!first_was_left_out(run, before))
			HL_DIAGNOSE(&run->diagnostics, HL_DIAG_FIRST_MISSING, path, procs);
	} else if (named ? hl_input_failed(result) : is_failure_in_folder(result, path)) {
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FILE, error.message);
	}
	free(pool);
	free(procs);
	free(target);
	return result == HL_INPUT_SEEN || run->processes.count > before;
}

/* Whether a rotated file may show an earlier state of `known`. A record has no start time to tell by. */
static bool may_repeat(const struct hl_process *rotated, const struct hl_process *known)
{
	bool may_have_gone_on = !rotated->record.complete && !(rotated->profile.path && known->profile.path);

	return hl_process_same_pid(rotated, known) && (may_have_gone_on || same_image(rotated, known));
}

static bool add_rotated(struct hl_run *run, const char *path)
{
	size_t before = run->processes.count;
	bool found = add_run(run, path, HL_INPUT_IN_FOLDER);

	for (size_t i = 0; i < before && run->processes.count == before + 1; i++) {
		if (!may_repeat(&run->processes.items[before], &run->processes.items[i]))
			continue;
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_ROTATED_UNUSED, path,
		            run->processes.items[i].record.pid);
		hl_process_free(&run->processes.items[--run->processes.count]);
	}
	return found;
}

static bool add_folder(struct hl_run *run, const char *folder)
{
	struct listing listing = list_folder(run, folder);
	bool found = false;

	for (size_t i = 0; i < listing.count; i++) {
		if (listing.items[i].kind == PROCS_FOLDER)
			found |= add_procs_folder(run, listing.items[i].path, NO_ROOT);
		else if (listing.items[i].kind >= ROTATED_PROFILE)
			found |= add_rotated(run, listing.items[i].path);
		else
			found |= add_run(run, listing.items[i].path, source_in(&listing));
	}
	free_listing(&listing);
	return found;
}

static void add_named_folder(struct hl_run *run, const char *path)
{
	size_t errors = hl_diagnostics_count(&run->diagnostics, HL_SEVERITY_ERROR);
	char *folder = hl_copy(path);

	for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
		folder[--length] = '\0';
	bool found = hl_ends_with(folder, HL_PROCS_SUFFIX) ? add_procs_folder(run, folder, NO_ROOT)
	                                                   : add_folder(run, folder);
	if (!found && hl_diagnostics_count(&run->diagnostics, HL_SEVERITY_ERROR) == errors)
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_EMPTY_FOLDER, folder);
	free(folder);
}

void hl_find_processes(struct hl_run *run, const char *path)
{
	if (is_folder(path))
		add_named_folder(run, path);
	else
		add_run(run, path, HL_INPUT_NAMED);
	hl_run_drop_repeated(run);
}
