/* gperftools.h: HEAPPROFILE and the variables that go with it, and the names of its files.
 * Threads: one at a time. */
#ifndef HL_DUMP_GPERFTOOLS_H
#define HL_DUMP_GPERFTOOLS_H

#include <stdbool.h>
#include <stdint.h>

/* Turns the variables into settings. Call it once those are read. */
void hl_gperftools_read(char *const *environment);
/* Warns of bad values, once messages can be written. */
void hl_gperftools_say_bad_variables(void);

bool hl_gperftools_is_on(void);

/* For a new profile: chooses the names of its files, and removes the dumps of an earlier process with those
 * names. */
void hl_gperftools_start(void);

/* Writes the figures that heap_file.h has collected, and announces the file on stderr. */
void hl_gperftools_write(uint32_t number, const char *reason);

#endif
