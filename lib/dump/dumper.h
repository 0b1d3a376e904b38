/* dumper.h: takes dumps, one at a time. Keeps errno. Threads: any. */
#ifndef HL_DUMP_DUMPER_H
#define HL_DUMP_DUMPER_H

#include <stdbool.h>
#include <stdint.h>

/* Call it before any request or signal. `is_recording_here` starts the library if need be, as in a new child
 * of fork, and says whether the calling process records. */
void hl_dumper_init(bool (*is_recording_here)(void));
bool hl_dumper_has_profile(void);
bool hl_dumper_has_dumps(void);

/* For a new profile. */
void hl_dumper_start(void);
/* Catches the signals of dump:on-signal. Call it once, when the settings are read. */
void hl_dumper_catch_signals(void);

/* Takes a dump, and returns its number or 0. The caller holds no lock that comes after the dumps' lock, and
 * is not in an update (track/peak.h). `label` may be NULL. `announced` is the reason in gperftools' words, or
 * NULL if they are the same. */
uint32_t hl_dumper_take(const char *reason, const char *label, const char *announced);

/* Takes a dump from anywhere, for a signal or, with 0, for heapline_dump. In a handler that interrupted
 * heapline in a lock or an update, or has little stack, the result is 0, and the thread takes the dump as
 * soon as it can. */
uint32_t hl_dumper_request(int signal_number, const char *label);

/* Before exit or exec: takes the dumps that are still waiting, and then no more. */
void hl_dumper_close(bool is_exit);
/* After an exec that failed. */
void hl_dumper_reopen(void);

#endif
