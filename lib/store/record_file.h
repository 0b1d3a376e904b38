/* record_file.h: writes this process's record, and never over another's. Results are 0 or a negative errno:
 * -EEXIST if the program has taken the name for a file of its own, -ESTALE if another run has it. Threads:
 * any. */
#ifndef HL_STORE_RECORD_FILE_H
#define HL_STORE_RECORD_FILE_H

#include "base/descriptors.h"
#include "common/run/files.h"
#include "common/sys/compiler.h"

/* The descriptor behind a name such as /dev/stdout. */
extern HL_HIDDEN struct hl_saved_fd hl_record_saved_fd;

void hl_record_file_reset(void);

/* A stream takes only a complete record, and so does a name that is also on the program's command line. After
 * a complete record, interim records are dropped. */
int hl_record_file_write(const struct hl_record *record);

/* Writes a record of this process, with its attributes, under any name. */
int hl_record_file_write_to(struct hl_draft *draft, const char *path, const struct hl_record *record,
                            enum hl_publish how);

/* From now on, the record is rewritten in place through a held descriptor. False if there is none yet. */
bool hl_record_file_hold(void);
/* After hl_record_file_hold, for a process that may not write to a descriptor: maps the file, which fixes its
 * size. */
void hl_record_file_map(void);
/* Returns when a write that another thread has begun has ended. */
void hl_record_file_await(void);

/* Before an exec: removes the record. False if the process may no longer remove it. */
bool hl_record_file_remove(void);
/* After an exec that failed: accepts records again. */
void hl_record_file_reopen(void);

#endif
