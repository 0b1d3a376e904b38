/* interpreter.h: finds CPython in the process.
 *
 * A binary is examined when its code is first on a stack. So it is relocated and cannot go away meanwhile,
 * however it was loaded, and a program that links Python without running it pays nothing. Threads: any. */
#ifndef HL_PYTHON_INTERPRETER_H
#define HL_PYTHON_INTERPRETER_H

#include "common/format/python.h"
#include "python/layout.h"
#include "unwind/native_skip.h"

enum hl_python_state {
	HL_PYTHON_ABSENT,
	HL_PYTHON_IDLE, /* before its start or after its end: call into it only from below its own frames */
	HL_PYTHON_RUNNING,
};

/* CPython's PyMemAllocatorEx and PyObjectArenaAllocator. */
struct hl_python_allocator {
	void *context;
	void *(*malloc)(void *context, size_t size);
	void *(*calloc)(void *context, size_t count, size_t size);
	void *(*realloc)(void *context, void *block, size_t size);
	void (*free)(void *context, void *block);
};

struct hl_python_arenas {
	void *context;
	void *(*map)(void *context, size_t size);
	void (*unmap)(void *context, void *arena, size_t size);
};

/* The functions of CPython that heapline calls. None of them allocates. */
struct hl_python_calls {
	const char *(*running_state)(void); /* the GIL holder's thread state; from 3.12 on, the caller's */
	const char *(*own_state)(void);
	int (*is_finalizing)(void);
	void *(*first_interpreter)(void);
	const char *(*allocator_name)(void);
	void (*get_allocator)(int domain, struct hl_python_allocator *allocator);
	void (*set_allocator)(int domain, const struct hl_python_allocator *allocator);
	void (*get_arenas)(struct hl_python_arenas *arenas);
	void (*set_arenas)(const struct hl_python_arenas *arenas);
};

extern HL_HIDDEN struct hl_python {
	enum hl_python_state state; /* published after the other fields */
	struct hl_python_layout layout;
	struct hl_native_skip code; /* its binary; a native skip ends at the evaluation loop */
	struct hl_python_calls calls;
	char *code_type;
	const struct link_map *binary;
	bool has_own_binary;   /* the binary holds no other program's code */
	struct hl_code loader; /* the loader's code, if asking for a thread state may enter it */
	bool is_hooked, has_hooked_objects;
	bool has_hooked_mimalloc;
	bool has_met_jit;
	bool has_uncounted_blocks; /* some pooled blocks are not counted, and neither are their arenas */
	uint32_t version;
	enum hl_python_trouble trouble;
} hl_python;

/* Adopts the module if it is the first CPython. Tells the profile, and posts a notice if that Python cannot
 * be read or is a second one. Needs hl_frames_lock. */
void hl_python_examine(const struct hl_loaded_module *module);

/* For a new profile, since a forked child has its parent's Python. */
void hl_python_note_in_profile(void);

/* Tells the profile, and posts a notice unless all is fine. */
void hl_python_set_trouble(enum hl_python_trouble trouble);

/* Call it when the loader frees a link_map, which may be Python's. */
void hl_python_forget(const void *map);

/* Where this Python has a field whose offset layout.h gives for all versions. */
HL_INLINE unsigned hl_python_field(unsigned usual_offset)
{
	return hl_python.layout.longer_header + usual_offset;
}

HL_INLINE bool hl_python_is_free_threaded(void)
{
	return hl_python.layout.longer_header;
}

HL_INLINE bool hl_python_is_present(void)
{
	return HL_ACQUIRE(hl_python.state) != HL_PYTHON_ABSENT;
}

#endif
