/* dumper.h: takes dumps, one at a time. Keeps errno. Threads: any. */
#ifndef HL_DUMP_DUMPER_H
#define HL_DUMP_DUMPER_H

#include <stdbool.h>
#include <stdint.h>

/* Call it before any request or signal. `is_recording_here` starts the library if need be, as in a new child
 * of fork, and says whether the calling process records. */
void hl_dumper_init(bool (*is_recording_here)(void));
bool hl_dumper_has_profile(void);

/* For a new profile. */
void hl_dumper_start(void);
/* Those of dump:on-signal. Once, when the settings are read. */
void hl_dumper_catch_signals(void);

/* Returns the number, or 0. The caller holds no lock that comes after the dumps', and is not in the middle of
 * an update. `announced` is the reason in gperftools' words. */
uint32_t hl_dumper_take(const char *reason, const char *announced);

/* The same from anywhere, for a signal or else for heapline_dump. In a handler that interrupted heapline at a
 * bad point, the result is 0, and the dump is taken as soon as the thread has left that point. */
uint32_t hl_dumper_request(int signal_number, const char *label);

/* Before exit or exec: takes the dumps that are still owed, and then no more. */
void hl_dumper_close(bool is_exit);
/* After an exec that failed. */
void hl_dumper_reopen(void);

#endif
