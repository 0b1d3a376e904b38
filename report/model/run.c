#include "report/model/run.h"

#include "report/util/path.h"

void hl_run_free(struct hl_run *run)
{
	for (size_t i = 0; i < run->processes.count; i++)
		hl_process_free(&run->processes.items[i]);
	free(run->processes.items);
	hl_notes_free(&run->failures);
	hl_notes_free(&run->notes);
	hl_notes_free(&run->warnings);
	hl_strings_free(&run->input_names);
	hl_set_clear(&run->inputs);
}

struct input {
	const char *folder, *name; /* interned; the folder as its identity */
};

static struct input input_at(struct hl_run *run, const char *path)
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
	return (struct input){ run->last_folder_identity, hl_intern(&run->input_names, hl_path_name(path)) };
}

bool hl_run_claim_input(struct hl_run *run, const char *path)
{
	struct input input = input_at(run, path);
	size_t known = run->inputs.count;

	if (!known)
		run->inputs = HL_SET(struct input, struct input);
	return hl_set_add(&run->inputs, &input) > known;
}

bool hl_run_has_input(struct hl_run *run, const char *path)
{
	struct input input = input_at(run, path);

	return hl_set_find(&run->inputs, &input);
}
