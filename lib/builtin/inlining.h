/* inlining.h: tells whether all calls of an allocator pass through its entries.
 *
 * With link-time optimisation, its fast path may have been copied into its callers. Hooks on the entries
 * would then see a part of the calls, and invent leaks. Each such copy ends in a call of the allocator's slow
 * path, so the binary's code is searched for those calls. Threads: one at a time. */
#ifndef HL_BUILTIN_INLINING_H
#define HL_BUILTIN_INLINING_H

#include "builtin/search.h"
#include "unwind/object.h"

/* `allocator` is one of those in `search`. A copy in malloc, operator new or the like does no harm: that
 * function is added to the entries. */
bool hl_allocator_is_inlined(const struct hl_object *object, const struct hl_symtab *symtab,
                             const struct hl_found_allocators *search, struct hl_found_allocator *allocator);

/* Whether `outer` is only a set of wrappers that jump to the entries of `inner`. */
bool hl_allocator_forwards(const struct hl_object *object, const struct hl_symtab *symtab,
                           const struct hl_found_allocator *outer, const struct hl_found_allocator *inner);

/* A function's bytes in the file. NULL unless all of them are also loaded, as readable code. */
const char *hl_code_in_file(const struct hl_object *object, const struct hl_symtab *symtab,
                            struct hl_code_span code);

#endif
