/* files.h: writes a file so that readers see the old one or the whole new one, never a part.
 * Files and folders get the modes of the run's umask, whatever the program's is by now. Their owner can
 * always read and write them, and others can never write. No malloc. Results are 0, a descriptor, or a
 * negative errno. */
#ifndef HL_COMMON_RUN_FILES_H
#define HL_COMMON_RUN_FILES_H

#include "common/format/record.h"

#include <limits.h>

#define HL_DRAFT_SUFFIX ".tmp"

/* A file being written under a temporary name. Too large for a small thread's stack. */
struct hl_draft {
	int fd;
	char path[PATH_MAX];
};

enum hl_publish { HL_REPLACE, HL_ONLY_IF_NEW };

/* Takes these rights from all files that this process makes from now on. */
void hl_files_add_umask(unsigned umask);
unsigned hl_files_umask(void);
/* The umask under which nothing is more open than a file of that mode. */
unsigned hl_umask_of_file(unsigned mode);

/* Whether the file is "planted": another user's, in a folder such as /tmp where anybody can take a name
 * first. Through such a link or folder, that user would decide where heapline writes. */
bool hl_file_is_planted(const char *path);

/* mkdir. A folder that exists is fine, unless it is planted. */
int hl_folder_make(const char *path);
/* Creates `path`, which must be new, and the run.procs folder that it is in. */
int hl_file_create(char *path, int access);
/* Renames `from` if it exists, and creates the run.procs folder that `to` is in. */
int hl_file_move(const char *from, char *to);

/* 0 if no process has the file open for writing, -EAGAIN if one has. Network file systems may always give
 * -EAGAIN. */
int hl_file_check_writers(const char *path);

void hl_draft_name(struct hl_strbuf *name, const char *path, int pid);
int hl_draft_open(struct hl_draft *draft, const char *path);
/* Gives the draft its name if `result` is 0, and otherwise removes it. -EEXIST if the name had to be new. */
int hl_draft_close(struct hl_draft *draft, int result, const char *path, enum hl_publish how);

int hl_file_write(struct hl_draft *draft, const char *path, const struct hl_strbuf *content,
                  enum hl_publish how);
/* `attributes` may be NULL. A failure to store them is ignored. */
int hl_record_write(struct hl_draft *draft, const char *path, const struct hl_record *record,
                    const struct hl_record_attributes *attributes, enum hl_publish how);

/* 0 if the file begins with the eight bytes of `magic`, or is still unwritten. Otherwise -EEXIST or another
 * errno. */
int hl_file_check_magic(const char *path, const char *magic);
/* Removes the file if it passes hl_file_check_magic. 0 also if there is none. */
int hl_file_remove(const char *path, const char *magic);
/* -EEXIST if a file that is no profile has that name, and 0 if there is none. */
int hl_profile_check(const char *path);

#endif
