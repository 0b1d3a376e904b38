#include "report/model/run.h"

#include "report/util/figures.h"
#include "report/util/path.h"

#include <unistd.h>

void hl_run_free(struct hl_run *run)
{
	for (size_t i = 0; i < run->processes.count; i++)
		hl_process_free(&run->processes.items[i]);
	free(run->processes.items);
	hl_diagnostics_free(&run->diagnostics);
	for (size_t i = 0; i < run->packs.count; i++) {
		struct hl_pack *pack = run->packs.items[i];
		if (pack->spool >= 0)
			close(pack->spool);
		free(pack->path);
		free(pack);
	}
	free(run->packs.items);
	hl_set_clear(&run->images);
	hl_strings_free(&run->input_names);
	hl_set_clear(&run->inputs);
}

void hl_run_absorb(struct hl_run *run, struct hl_run *other)
{
	size_t before = run->processes.count;

	for (size_t i = 0; i < other->processes.count; i++) {
		struct hl_process *process = &other->processes.items[i];
		/* A lone record has UINT64_MAX less its index as its run, and the index changes here. */
		if (process->run > UINT64_MAX - UINT32_MAX)
			process->run -= before;
		HL_PUSH(run->processes, *process);
	}
	for (size_t i = 0; i < other->packs.count; i++)
		HL_PUSH(run->packs, other->packs.items[i]);
	other->processes.count = other->packs.count = 0;
	for (enum hl_severity severity = 0; severity < HL_SEVERITY_COUNT; severity++)
		hl_diagnostics_copy(&run->diagnostics, &other->diagnostics, severity, "");
	run->is_selection |= other->is_selection;
}

struct known_image {
	struct image_key {
		uint64_t host_and_pid, start_unix_ns;
		uint64_t elapsed_ns, allocs; /* only where the start is unknown */
	} key;
	const struct hl_pack *pack;
};

/* Whether the run has the same image from another pack, or from a pack and from its own files. */
static bool is_repeated(struct hl_run *run, const struct hl_process *process)
{
	const struct hl_record *record = &process->record;
	struct image_key key = { hl_process_pid_key(process, record->pid), process->profile.start_unix_ns, 0,
		                 0 };
	size_t known = run->images.count;

	if (!key.start_unix_ns) {
		key.elapsed_ns = record->elapsed_ns;
		key.allocs = record->allocs;
	}
	struct known_image *image = hl_set_entry(&run->images, &key);
	if (run->images.count > known)
		image->pack = process->pack;
	return image->pack != process->pack;
}

void hl_run_drop_repeated(struct hl_run *run)
{
	size_t kept = run->images_checked;

	if (!run->packs.count)
		return;
	if (!run->images.entry_size)
		run->images = HL_SET(struct image_key, struct known_image);
	for (size_t i = kept; i < run->processes.count; i++) {
		if (is_repeated(run, &run->processes.items[i]))
			hl_process_free(&run->processes.items[i]);
		else
			run->processes.items[kept++] = run->processes.items[i];
	}
	int64_t dropped = (int64_t)(run->processes.count - kept);
	if (dropped)
		HL_DIAGNOSE(&run->diagnostics, HL_DIAG_ALSO_IN_PACK, hl_count(dropped).text,
		            dropped == 1 ? "" : "es");
	run->processes.count = run->images_checked = kept;
}

struct input_key {
	const char *folder, *name; /* interned; the folder as hl_path_identity gives it */
};

static struct input_key input_at(struct hl_run *run, const char *path)
{
	char *folder = hl_path_folder(path);
	const char *spelling = hl_intern(&run->input_names, folder);

	if (spelling != run->last_folder) {
		char *identity = hl_path_identity(folder);
		run->last_folder = spelling;
		run->last_folder_identity = hl_intern(&run->input_names, identity);
		free(identity);
	}
	free(folder);
	return (struct input_key){ run->last_folder_identity,
		                   hl_intern(&run->input_names, hl_path_name(path)) };
}

bool hl_run_add_input(struct hl_run *run, const char *path)
{
	struct input_key input = input_at(run, path);

	if (!run->inputs.count)
		run->inputs = HL_SET(struct input_key, struct input_key);
	return hl_set_add_new(&run->inputs, &input);
}

bool hl_run_has_input(struct hl_run *run, const char *path)
{
	struct input_key input = input_at(run, path);

	return hl_set_find(&run->inputs, &input);
}

const struct hl_process *hl_run_find(const struct hl_run *run, bool test(const struct hl_process *))
{
	for (size_t i = 0; i < run->processes.count; i++)
		if (test(&run->processes.items[i]))
			return &run->processes.items[i];
	return NULL;
}
