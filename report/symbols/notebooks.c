#include "report/symbols/notebooks.h"

#include "report/util/memory.h"
#include "report/util/path.h"

#include <dirent.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

/* The limit for all notebooks together. They can be large, since they hold their plots too. */
enum { MOST_BYTES = 128 << 20 };

struct notebook_cell {
	uint32_t hash;
	size_t number; /* its position in the best notebook, from 1; 0 if it is not there */
};

struct notebook_search {
	struct hl_set cells; /* the cells that the profile has frames in, by hash */
	char *best;          /* the name of the notebook that has most of these cells */
	size_t best_count;
	off_t bytes_read;
};

static bool is_cell(const char *file, uint32_t *hash)
{
	const char *at = strstr(file, "/ipykernel_");
	uint64_t number;

	if (!at)
		return false;
	at += strlen("/ipykernel_");
	if (!hl_scan_number(&at, 10, &number) || *at++ != '/' || !hl_scan_number(&at, 10, &number))
		return false;
	*hash = (uint32_t)number;
	return number <= UINT32_MAX && strcmp(at, ".py") == 0;
}

/* MurmurHash2, with ipykernel's seed. */
static uint32_t hash_of(const char *text)
{
	const uint32_t factor = 0x5bd1e995;
	size_t length = strlen(text);
	uint32_t hash = 0xc70f6907 ^ (uint32_t)length;

	for (size_t start = 0; start < length; start += 4) {
		uint32_t word = 0;
		for (size_t i = 0; i < 4 && start + i < length; i++)
			word |= (uint32_t)(unsigned char)text[start + i] << 8 * i;
		if (start + 4 <= length) {
			word *= factor;
			hash = hash * factor ^ (word ^ word >> 24) * factor;
		} else {
			hash = (hash ^ word) * factor;
		}
	}
	hash = (hash ^ hash >> 13) * factor;
	return hash ^ hash >> 15;
}

/* A cell's source is one string, or a list of its lines. */
static uint32_t hash_of_cell(const json_t *cell)
{
	const json_t *source = json_object_get(cell, "source");
	char *text = NULL;
	size_t size;
	FILE *joined = open_memstream(&text, &size);

	if (!joined)
		return 0;
	if (json_is_string(source))
		fputs(json_string_value(source), joined);
	for (size_t i = 0; i < json_array_size(source); i++)
		if (json_is_string(json_array_get(source, i)))
			fputs(json_string_value(json_array_get(source, i)), joined);
	uint32_t hash = fclose(joined) == 0 ? hash_of(text) : 0;
	free(text);
	return hash;
}

static void try_notebook(struct notebook_search *search, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
	    status.st_size > MOST_BYTES - search->bytes_read)
		return;
	search->bytes_read += status.st_size;

	json_t *notebook = json_load_file(path, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
	const json_t *cells = json_object_get(notebook, "cells");
	size_t *numbers = hl_alloc(search->cells.count + 1, sizeof *numbers), count = 0; /* by id */
	for (size_t i = 0; i < json_array_size(cells); i++) {
		uint32_t id =
			hl_set_find(&search->cells, &(uint32_t){ hash_of_cell(json_array_get(cells, i)) });
		if (id && !numbers[id]) {
			numbers[id] = i + 1;
			count++;
		}
	}
	if (count > search->best_count) {
		free(search->best);
		search->best = hl_copy(hl_path_name(path));
		search->best_count = count;
		for (size_t id = 1; id <= search->cells.count; id++)
			((struct notebook_cell *)hl_set_at(&search->cells, id))->number = numbers[id];
	}
	free(numbers);
	json_decref(notebook);
}

static int is_notebook(const struct dirent *entry)
{
	return hl_ends_with(entry->d_name, ".ipynb");
}

static void try_folder(struct notebook_search *search, const char *folder)
{
	struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_notebook, alphasort);

	for (int i = 0; i < count; i++) {
		char *path = hl_path_join(folder, entries[i]->d_name);
		if (search->best_count < search->cells.count)
			try_notebook(search, path);
		free(path);
		free(entries[i]);
	}
	free(entries);
}

static void find_notebook(struct notebook_search *search, const char *profile_path)
{
	char *folder = hl_path_folder(profile_path);

	if (hl_ends_with(folder, ".procs/"))
		hl_append(&folder, "..");
	if (*folder)
		try_folder(search, folder);
	try_folder(search, ".");
	free(folder);
}

void hl_notebooks_name_cells(struct hl_recording *recording, const char *profile_path)
{
	struct notebook_search search = { .cells = HL_SET(uint32_t, struct notebook_cell) };
	uint32_t hash;

	for (size_t i = 0; i < recording->functions.count; i++)
		if (is_cell(recording->functions.items[i].file, &hash))
			hl_set_add(&search.cells, &hash);
	if (search.cells.count && !recording->is_hidden)
		find_notebook(&search, profile_path);
	for (size_t i = 0; search.cells.count && i < recording->functions.count; i++) {
		struct hl_function *function = &recording->functions.items[i];
		if (!is_cell(function->file, &hash))
			continue;
		const struct notebook_cell *cell = hl_set_entry(&search.cells, &hash);
		function->file = hl_intern_and_free(
			&recording->strings, cell->number
						     ? hl_format("<%s, cell %zu>", search.best, cell->number)
						     : hl_format("<Jupyter cell %u>", hash));
	}
	hl_set_clear(&search.cells);
	free(search.best);
}
