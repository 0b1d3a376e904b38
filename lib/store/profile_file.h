/* profile_file.h: the life of this process's profile: made, saved, closed. Results are 0 or a negative errno.
 * Threads: any, once it is made. */
#ifndef HL_STORE_PROFILE_FILE_H
#define HL_STORE_PROFILE_FILE_H

#include "store/chunks.h"

/* Creates the storage and fills the header. `before_mapped_store` is called before the first write to a
 * mapped file. Readers take the file for a profile only after hl_profile_publish. */
int hl_profile_create(void (*before_mapped_store)(void));
int hl_profile_publish(void);
/* Starts over with no profile. */
void hl_profile_reset(void);
bool hl_profile_exists(void);

/* These save unmapped storage: the first so seldom that saving takes under 2% of the time, and the second
 * when the peak has grown by more than there is to write. The second returns false if the file is left out of
 * date. */
void hl_profile_save_if_due(uint64_t now_ns);
bool hl_profile_save_for_growth(uint64_t peak_bytes);
bool hl_profile_needs_saving(void);
void hl_profile_save_now(void);

/* 0 if the profile's name still leads to its file. -ENOENT if it leads to no file or an empty one, -ESTALE if
 * to another file, -EXDEV if the name is unreachable, and -EBADMSG if the content is lost. */
int hl_profile_check_name(void);

/* Writes a copy to `path`, which must be new. Hold hl_storage_lock. */
int hl_profile_save_copy(const char *path);

/* Stores what the program has changed in its arguments, if anything. */
void hl_profile_follow_command(void);

/* Sets the state, and saves. */
int hl_profile_close(enum hl_state state);

#endif
