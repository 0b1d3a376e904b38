/* roles.h: what a native frame outside the interpreter is to a Python program. Threads: any. */
#ifndef HL_PYTHON_ROLES_H
#define HL_PYTHON_ROLES_H

#include "base/map.h"

enum hl_role {
	HL_ROLE_EXTENSION = 1,
	HL_ROLE_RUNTIME,   /* of C or C++, which allocates for its callers */
	HL_ROLE_GENERATED, /* in no binary, as is the code of a JIT */
};

extern HL_HIDDEN struct hl_map hl_role_by_frame;

/* Whether the library is a part of the C or C++ runtime. */
bool hl_is_runtime_module(const char *path);

/* Along with the numbers of frames. */
void hl_roles_reset(void);

enum hl_role hl_roles_learn(uint32_t frame);

HL_INLINE enum hl_role hl_role_of(uint32_t frame)
{
	uint64_t role = hl_map_get(&hl_role_by_frame, hl_map_key(frame));

	return HL_LIKELY(role) ? (enum hl_role)role : hl_roles_learn(frame);
}

#endif
