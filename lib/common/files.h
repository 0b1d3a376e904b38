/* files.h: writes a file so that readers see the old one or the whole new one, never a part.
 * No malloc. Results are 0, a descriptor, or a negative errno. */
#ifndef HL_COMMON_FILES_H
#define HL_COMMON_FILES_H

#include "common/record.h"

#include <limits.h>

#define HL_DRAFT_SUFFIX ".tmp"

/* A file being written under a temporary name. Too large for a small thread's stack. */
struct hl_draft {
	int fd;
	char path[PATH_MAX];
};

enum hl_publish { HL_REPLACE, HL_ONLY_IF_NEW };

/* Creates `path`, which must be new, and the run.procs folder that it is in. */
int hl_file_create(char *path, int access);

void hl_draft_name(struct hl_text *name, const char *path, int pid);
int hl_draft_open(struct hl_draft *draft, const char *path);
/* Gives the draft its name if `result` is 0, and otherwise removes it. -EEXIST if the name had to be new. */
int hl_draft_close(struct hl_draft *draft, int result, const char *path, enum hl_publish how);

int hl_file_write(struct hl_draft *draft, const char *path, const struct hl_text *content,
                  enum hl_publish how);
int hl_record_write(struct hl_draft *draft, const char *path, const struct hl_record *record,
                    enum hl_publish how);

/* Both give -EEXIST if a file that is no profile has that name, and 0 if there is none. */
int hl_profile_check(const char *path);
int hl_profile_remove(const char *path);
/* Removes the file if it is a trace. */
void hl_trace_file_remove(const char *path);

#endif
