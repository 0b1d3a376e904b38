/* globals.h: the global and thread-local variables of a process's binaries. All zero is an empty list. */
#ifndef HL_MODEL_GLOBALS_H
#define HL_MODEL_GLOBALS_H

#include "report/model/stacks.h"
#include "report/util/error.h"

enum hl_variable_kind {
	HL_VARIABLE_WRITABLE,
	HL_VARIABLE_CONSTANT,
	HL_VARIABLE_THREAD_LOCAL,
	HL_VARIABLE_KINDS
};

struct hl_variable {
	const char *name, *module;
	const char *file; /* of its declaration; NULL if unknown, and `line` is then 0 */
	uint32_t line;
	uint64_t address;
	int64_t bytes;
	enum hl_variable_kind kind;
};

struct hl_globals {
	bool is_listed;
	HL_ARRAY(struct hl_variable) largest;    /* first */
	int64_t bytes[HL_VARIABLE_KINDS], count; /* of all, listed or not */
	struct hl_string_list caveats;           /* on binaries that are left out, wholly or in part */
};

static inline void hl_globals_free(struct hl_globals *globals)
{
	free(globals->largest.items);
	hl_string_list_free(&globals->caveats);
}

#endif
