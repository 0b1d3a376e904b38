/* slots.h: the slots of a binary's global offset table, through which it calls the functions that it imports.
 * The binary must be relocated, and stay loaded meanwhile. Threads: any. Other threads may be calling through
 * a slot that changes. Signals: not safe in a handler. */
#ifndef HL_BIND_SLOTS_H
#define HL_BIND_SLOTS_H

#include "base/symbols.h"

/* A loaded binary, with its program headers. */
struct hl_loaded_binary {
	const struct link_map *map;
	const ElfW(Phdr) * headers;
	size_t header_count;
};

struct hl_slot {
	const char *name;
	void **address;    /* until the first call, a slot that is bound lazily points into its own binary */
	uint32_t symbol;   /* the index in the dynamic symbol table */
	bool is_for_calls; /* only such a slot can be bound lazily */
};

/* Calls `visit` for each slot of a name that the binary does not define. A name can have two. */
typedef void hl_slot_visitor(struct hl_slot slot, void *context);
void hl_slots_visit(const struct link_map *map, hl_slot_visitor *visit, void *context);
/* Also visits the slots of the binary's own exports, which another binary may define first, and the pointers
 * in its data that the loader has set by name. */
void hl_slots_visit_all(struct hl_loaded_binary binary, hl_slot_visitor *visit, void *context);

/* Works in spite of RELRO. False, with nothing changed, if the system forbids it. */
bool hl_slot_write(struct hl_loaded_binary binary, void **slot, void *value);

#endif
