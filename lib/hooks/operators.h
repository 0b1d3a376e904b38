/* operators.h: which of C++'s operators new and delete the hooks may serve themselves.
 *
 * The standard library builds its operators on malloc, and on each other. An allocator such as jemalloc has
 * its own, which bypass malloc. The hooks serve both kinds directly. But once a program replaces some
 * operators, the rest must lead to those as they would without heapline; then the hooks pass calls on, and
 * the malloc beneath counts them. Threads: any. */
#ifndef HL_HOOKS_OPERATORS_H
#define HL_HOOKS_OPERATORS_H

#include "common/sys/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* X(mangled name, parameters, arguments, and for new the alignment or 0) */
#define HL_NEW_FORMS(X, name) \
	X(name##m, (size_t size), (size), 0) \
	X(name##mRKSt9nothrow_t, (size_t size, const void *tag), (size, tag), 0) \
	X(name##mSt11align_val_t, (size_t size, size_t alignment), (size, alignment), alignment) \
	X(name##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, const void *tag), \
	  (size, alignment, tag), alignment)

#define HL_DELETE_FORMS(X, name) \
	X(name##Pv, (void *block), (block)) \
	X(name##Pvm, (void *block, size_t size), (block, size)) \
	X(name##PvRKSt9nothrow_t, (void *block, const void *tag), (block, tag)) \
	X(name##PvSt11align_val_t, (void *block, size_t alignment), (block, alignment)) \
	X(name##PvmSt11align_val_t, (void *block, size_t size, size_t alignment), (block, size, alignment)) \
	X(name##PvSt11align_val_tRKSt9nothrow_t, (void *block, size_t alignment, const void *tag), \
	  (block, alignment, tag))

#define HL_NEWS(X) HL_NEW_FORMS(X, _Znw) HL_NEW_FORMS(X, _Zna)
#define HL_DELETES(X) HL_DELETE_FORMS(X, _Zdl) HL_DELETE_FORMS(X, _Zda)

#define HL_OPERATOR_ID(name, ...) HL_OPERATOR##name,
enum hl_operator { HL_NEWS(HL_OPERATOR_ID) HL_DELETES(HL_OPERATOR_ID) HL_OPERATOR_COUNT };

/* A bit for each operator. All are clear until hl_operators_decide has run. */
extern HL_HIDDEN uint32_t hl_direct_operators;

bool hl_operators_decide(enum hl_operator form);

/* From the constructor. A C program has no operators, so a C++ plugin brings its own or its library's, and
 * heapline's must not shadow those. Lists the names to withdraw, and returns their number. */
size_t hl_operators_list_unmatched(const char *unmatched[HL_OPERATOR_COUNT]);

HL_INLINE bool hl_operator_is_direct(enum hl_operator form)
{
	return HL_LIKELY(HL_ACQUIRE(hl_direct_operators) >> form & 1) || hl_operators_decide(form);
}

/* The definition that heapline's hides, or NULL; and whether that is the allocator's own. */
void *hl_operator_next(enum hl_operator form);
bool hl_operator_bypasses_malloc(enum hl_operator form);

#endif
