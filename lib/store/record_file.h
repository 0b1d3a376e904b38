/* record_file.h: writes this process's record, and never over another's. Results are 0 or a negative errno:
 * -EEXIST if the program has taken the name for a file of its own, -ESTALE if another run has it. Threads:
 * any. */
#ifndef HL_STORE_RECORD_FILE_H
#define HL_STORE_RECORD_FILE_H

#include "base/compiler.h"
#include "base/saved_fd.h"
#include "common/run/files.h"

/* The descriptor behind a name such as /dev/stdout. */
extern HL_HIDDEN struct hl_saved_fd hl_record_saved_fd;

void hl_record_file_reset(void);

/* A stream, or a name that the command has too, takes only a complete record. After a complete one, snapshots
 * are dropped. */
int hl_record_file_write(const struct hl_record *record);

/* Writes a record of this process, with its annex, under any name. */
int hl_record_file_write_to(struct hl_draft *draft, const char *path, const struct hl_record *record,
                            enum hl_publish how);

/* From now on, the record is rewritten in place through a held descriptor. False if there is none yet. */
bool hl_record_file_hold(void);
/* After that, for a process that will not be allowed to write to a descriptor. The file's size is then fixed.
 */
void hl_record_file_map(void);
/* Returns when a write that another thread has begun has ended. */
void hl_record_file_await(void);

/* For an exec: removes the record, and takes snapshots again should the exec fail. False if the process may
 * no longer remove it. */
bool hl_record_file_remove(void);
void hl_record_file_reopen(void);

#endif
