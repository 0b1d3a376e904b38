/* profile.h: reads a .hlprof file, which is untrusted and may still be growing. */
#ifndef HL_FORMATS_HLPROF_PROFILE_H
#define HL_FORMATS_HLPROF_PROFILE_H

#include "report/formats/bytes.h"
#include "report/model/process.h"
#include "report/model/profile/recording.h"

enum { HL_STACK_DEPTH_LIMIT = 32768 };

bool hl_profile_recognise(const char *content, size_t size);

/* Fills `process` with what the profile alone says. With a `recording`, it also reads the stacks and
 * all other data into that. After a failure there is nothing to free.
 * -ENODATA means that nothing is in the file yet. */
int hl_profile_read(const char *path, struct hl_process *process, struct hl_recording *recording,
                    struct hl_error *error);

/* Like hl_profile_read, for a copy in memory. Its process is not looked for: if it had not ended, its
 * exit_state is `unfinished`. */
int hl_profile_read_image(const char *path, const struct hl_bytes *image, enum hl_exit_state unfinished,
                          struct hl_process *process, struct hl_recording *recording, struct hl_error *error);

/* Reads only the modules and frames, which is far quicker. Free the recording after a failure too. */
int hl_profile_read_frames(const char *path, struct hl_recording *recording, struct hl_error *error);

/* Brings `process` up to date with `profiled`, a result of hl_profile_read, and frees `profiled`. */
void hl_profile_apply(struct hl_process *process, struct hl_process *profiled);

#endif
