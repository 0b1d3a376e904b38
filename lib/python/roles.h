/* roles.h: what a native frame outside the interpreter is to a Python program. Threads: any. */
#ifndef HL_PYTHON_ROLES_H
#define HL_PYTHON_ROLES_H

#include <stdbool.h>
#include <stdint.h>

enum hl_role {
	HL_ROLE_EXTENSION = 1,
	HL_ROLE_RUNTIME,   /* of C or C++, which allocates for its callers */
	HL_ROLE_GENERATED, /* in no binary, as is the code of a JIT */
};

/* Whether the library is a part of the C or C++ runtime. */
bool hl_is_runtime_module(const char *path);

/* Call it whenever the numbers of frames are reset. */
void hl_roles_reset(void);

/* Only the first call for a frame takes hl_frames_lock. */
enum hl_role hl_role_of(uint32_t frame);

#endif
