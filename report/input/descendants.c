#include "report/input/descendants.h"

#include "common/format/pool.h"
#include "common/run/names.h"
#include "common/sys/sys.h"
#include "report/formats/hlprof/pool.h"
#include "report/formats/hlprof/profile.h"
#include "report/input/folder.h"
#include "report/util/path.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The pointer holds only until a process is added. */
static struct hl_process *root_at(const struct hl_run *run, size_t root_index)
{
	return root_index == HL_NO_ROOT ? NULL : &run->processes.items[root_index];
}

/* The PROGRAM of PROGRAM.PID.TAG.csv, or NULL. */
static char *program_in_name(const char *name)
{
	const char *end = name + strlen(name);

	for (int dots = 0; end && dots < 3; dots++)
		end = memrchr(name, '.', (size_t)(end - name));
	return end ? hl_format("%.*s", (int)(end - name), name) : NULL;
}

bool hl_descendants_identify(const struct hl_run *run, struct hl_process *process)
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

/* 0 for NULL, or for a file that is gone. */
static uint64_t written_at(const char *path)
{
	struct stat status;

	return path && stat(path, &status) == 0 ? hl_nanoseconds(status.st_mtim) : 0;
}

/* Sets `tag` to that of the file written last. False if no file has a tag. */
static bool newest_tag(const struct hl_folder *listing, uint32_t *tag)
{
	bool found = false, several = false;
	uint64_t newest = 0;
	uint32_t own;

	/* Most folders hold one run, and need no call of stat for each file. */
	for (size_t i = 0; i < listing->count && !several; i++) {
		if (hl_name_tag(listing->items[i].path, &own)) {
			several = found && own != *tag;
			found = true;
			*tag = own;
		}
	}
	for (size_t i = 0; several && i < listing->count; i++) {
		uint64_t written = written_at(listing->items[i].path);
		if (hl_name_tag(listing->items[i].path, &own) && written >= newest) {
			newest = written;
			*tag = own;
		}
	}
	return found;
}

static bool tag_of_run(const struct hl_process *root, const struct hl_folder *listing, uint32_t *tag)
{
	if (root && root->profile.path)
		*tag = (uint32_t)root->profile.run_id;
	else if (root && root->record.rank < 0)
		*tag = hl_name_tag_of_root(root->record.host, root->record.pid);
	else
		return newest_tag(listing, tag);
	return true;
}

bool hl_same_image(const struct hl_process *a, const struct hl_process *b)
{
	if (a->profile.path && b->profile.path)
		return a->profile.start_unix_ns == b->profile.start_unix_ns;
	return a->record.allocs == b->record.allocs && a->record.frees == b->record.frees &&
	       a->record.peak_bytes == b->record.peak_bytes;
}

/* Makes `process` a part of the root's run. Returns false if it is the root itself: an image that exec
 * replaced is copied to run.procs, and also stays under the run's name if the next image is not profiled. */
static bool join_root(struct hl_process *root, struct hl_process *process)
{
	process->run = root->run;
	if (!hl_process_same_pid(process, root))
		return true;
	if (hl_same_image(root, process)) {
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
	struct hl_process *root = root_at(run, root_index), process;
	struct hl_error error;
	enum hl_input_result result = hl_input_read(run, path, source, &process, &error);

	if (hl_is_failure_in_folder(result, path))
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_BAD_FILE, error.message);
	if (result != HL_INPUT_READ)
		return true;
	hl_descendants_identify(run, &process);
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
	const struct hl_process *root = root_at(run, root_index);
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

static bool has_full_disk_mark(const char *folder, uint32_t tag)
{
	char path[PATH_MAX];
	struct hl_strbuf text = HL_TEXT(path);

	hl_strbuf_add(&text, folder);
	hl_name_add_mark(&text, HL_MARK_LOW_DISK, tag);
	return access(path, F_OK) == 0;
}

void hl_descendants_add_pool(struct hl_run *run, const char *path, size_t root_index)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint64_t offset = 0;

	if (fd < 0)
		return;
	if (hl_run_add_input(run, path)) {
		struct hl_pool_part first;
		if (hl_pool_read_part(fd, 0, &first) && first.was_disk_low)
			warn_of_full_disk(run);
		for (char *member; (member = hl_pool_next_member(fd, path, &offset)); free(member))
			add_pool_member(run, member, root_index);
	}
	close(fd);
}

/* Whether one of the processes from `index` on has a file that was written at `unix_ns` or later. */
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

bool hl_descendants_add_folder(struct hl_run *run, const char *folder, size_t root_index)
{
	if (!hl_run_add_input(run, folder))
		return true;
	struct hl_folder listing = hl_folder_list(run, folder);
	uint32_t tag = 0;
	int64_t foreign_files = 0;
	uint64_t newest_foreign_ns = 0;
	bool found = false;
	bool tagged = tag_of_run(root_at(run, root_index), &listing, &tag);

	for (size_t i = 0; i < listing.count; i++) {
		const char *path = listing.items[i].path;
		uint32_t own_tag;
		if (hl_ends_with(path, HL_POOL_SUFFIX) && hl_name_tag(path, &own_tag) && own_tag == tag)
			hl_descendants_add_pool(run, path, root_index);
		if (!hl_has_own_suffix(path))
			continue;
		found = true;
		bool ours = !tagged || (hl_name_tag(path, &own_tag) && own_tag == tag);
		if (!ours)
			hl_run_add_input(run, path);
		if (!ours || !add_descendant(run, path, listing.source, root_index)) {
			uint64_t written = written_at(path);
			newest_foreign_ns = MAX(newest_foreign_ns, written);
			foreign_files++;
		}
	}
	if (tagged && has_full_disk_mark(folder, tag))
		warn_of_full_disk(run);
	if (foreign_files && root_index != HL_NO_ROOT && !written_since(run, root_index, newest_foreign_ns))
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_NEWER_RUN, folder);
	if (foreign_files)
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_OTHER_RUNS, folder, hl_count(foreign_files).text,
		            hl_plural(foreign_files));
	hl_folder_free(&listing);
	return found;
}
