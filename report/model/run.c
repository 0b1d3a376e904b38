#include "report/model/run.h"

#include "report/util/path.h"

void hl_run_free(struct hl_run *run)
{
	for (size_t i = 0; i < run->processes.count; i++)
		hl_process_free(&run->processes.items[i]);
	free(run->processes.items);
	hl_notes_free(&run->failures);
	hl_notes_free(&run->notes);
	hl_strings_free(&run->input_names);
	hl_set_clear(&run->inputs);
}

static const char *input_name(struct hl_run *run, const char *path)
{
	char *identity = hl_path_identity(path);
	const char *name = hl_intern(&run->input_names, identity);

	free(identity);
	return name;
}

bool hl_run_claim_input(struct hl_run *run, const char *path)
{
	const char *name = input_name(run, path);
	size_t known = run->inputs.count;

	if (!known)
		run->inputs = HL_SET(const char *, const char *);
	return hl_set_add(&run->inputs, &name) > known;
}

bool hl_run_has_input(struct hl_run *run, const char *path)
{
	const char *name = input_name(run, path);

	return hl_set_find(&run->inputs, &name);
}
