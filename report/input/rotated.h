/* rotated.h: finds the files that logrotate has renamed or copied, such as run.hlprof.1 and
 * run.hlprof-20261231. It goes by names and times only: the caller checks whose they are. */
#ifndef HL_INPUT_ROTATED_H
#define HL_INPUT_ROTATED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hl_rotated {
	struct hl_rotated_file {
		char *path;
		uint64_t written_ns;
		bool is_copy; /* it was made after the file at the name, so no process writes to it */
	} * items;
	size_t count, capacity;
};

/* Whether `name` is that of a rotated file, whose name once ended with `suffix`. */
bool hl_rotated_name_had(const char *name, const char *suffix);

/* Those of `path` that are not empty, the last written first. */
struct hl_rotated hl_rotated_list(const char *path);
void hl_rotated_free(struct hl_rotated *files);

#endif
