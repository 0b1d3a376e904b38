/* frames.h: gives a number to each code location (a frame), and to each loaded binary (a module). A location
 * keeps its number when its library is loaded again elsewhere; another library at the same address gets new
 * ones. Threads: all calls need hl_frames_lock, which also guards the writing of rules. */
#ifndef HL_UNWIND_FRAMES_H
#define HL_UNWIND_FRAMES_H

#include "base/lock.h"
#include "base/quota.h"
#include "common/format/profile.h"
#include "common/format/python.h"
#include "common/sys/compiler.h"
#include "unwind/object.h"

struct hl_loaded_module {
	struct hl_object object;      /* its map is NULL while it is unloaded */
	struct hl_module_entry entry; /* without the strings */
	const char *path, *build_id;
	bool is_generated; /* see hl_frames_is_generated */
	bool is_unlisted;  /* the quota had no room for it, so all its code is HL_UNLISTED_FRAME */
};

/* The frames that are no code location. The markers come first, and have their kinds as their numbers. */
enum {
	HL_INTERPRETER_FRAME = HL_FRAME_NO_PYTHON + 1,
	HL_GAP_FRAME = HL_INTERPRETER_FRAME + HL_DOMAIN_COUNT, /* after those of hl_domain_frame */
	HL_WORKER_FRAME,
	HL_UNLISTED_FRAME, /* for native code; then one for Python code of each enum hl_origin */
	HL_FIRST_CODE_FRAME = HL_UNLISTED_FRAME + 1 + HL_ORIGIN_COUNT
};

/* The profile stores which of Python's allocators was asked as a pseudo-frame, the innermost of the stack.
 * This gives its number, or 0 for HL_DOMAIN_NONE, and hl_frames_entry gives its entry. */
HL_INLINE uint32_t hl_domain_frame(enum hl_domain domain)
{
	return domain ? HL_INTERPRETER_FRAME + domain : 0;
}

/* Is called for each new module. It must see to it that hl_rules_forget is called when the loader frees the
 * module's link_map, or else return false. */
typedef bool hl_module_watcher(const struct hl_loaded_module *module);

extern HL_HIDDEN struct hl_lock hl_frames_lock;

void hl_frames_init(hl_module_watcher *watch);

/* Notes the size and time of a library with no build ID as it is loaded, in case its file is gone by the time
 * that it is described. Forget all files before a library could be loaded again without being noted. */
void hl_frames_note_file(const struct link_map *map, const struct stat *status);
void hl_frames_forget_files(void);

/* The strings of the result last until the next call. */
struct hl_loaded_module hl_frames_describe(const struct hl_object *object);

/* Sets *module to the number of the module that holds `address`, or to 0. False for lack of memory. */
bool hl_frames_find_module(uintptr_t address, uint32_t *module);
/* Returns the module that has now been unloaded, or NULL if `map` was no module's. */
const struct hl_loaded_module *hl_frames_unload(const void *map);

/* Numbers a location that is not in the table of rules. 0 for lack of memory. */
uint32_t hl_frames_number(uint32_t module, uintptr_t address, enum hl_frame_kind kind);
/* Numbers a frame that the caller knows to be new. 0 for lack of memory. */
uint32_t hl_frames_add(struct hl_frame_entry entry);

/* Whether the file counts as generated code: it is missing, or is newer than the process. A program can make
 * such code without end, so it has its own share of the quota, and cannot crowd out the code that was
 * installed. */
bool hl_frames_is_generated(const char *path);

/* Whether new code may have frames of its own. If so, generated code pays `bytes` out of its share. */
bool hl_frames_admit(bool is_generated, size_t bytes, enum hl_quota_mark mark);

/* Whether any code has gone unlisted. */
bool hl_frames_were_refused(void);

/* A copy that is charged to the quota and is never freed. NULL for lack of memory. */
const char *hl_frames_keep_string(const char *string);

/* About what a frame takes in all tables. */
enum { HL_FRAME_BYTES = 128 };

/* Modules are numbered from 1. */
uint32_t hl_frames_module_count(void);
const struct hl_loaded_module *hl_frames_module(uint32_t module);
struct hl_frame_entry hl_frames_entry(uint32_t frame);

#endif
