/* object.h: which loaded ELF object holds an address. Never waits for the loader.
 * The address must be one that a running function returns to, so that its object cannot go away.
 * Threads: any. Signals: safe. */
#ifndef HL_UNWIND_OBJECT_H
#define HL_UNWIND_OBJECT_H

#include "common/text.h"

#include <link.h>

struct hl_object {
	const struct link_map *map;
	const ElfW(Phdr) * headers;
	size_t header_count;
	uintptr_t start, end;
	uintptr_t entry;             /* where it starts when it is run; 0 for the program itself */
	const uint8_t *eh_frame_hdr; /* NULL if it has none */
	bool has_holes;              /* the kernel mapped it, so others may lie between its segments */
};

void hl_object_init(void);
bool hl_object_find(uintptr_t address, struct hl_object *object);
bool hl_object_holds(const struct hl_object *object, uintptr_t address);

/* What hl_object_find does before glibc 2.35, which brought _dl_find_object. */
bool hl_object_search_list(uintptr_t address, struct hl_object *object);

void hl_object_path(const struct hl_object *object, struct hl_text *path);
void hl_object_build_id(const struct hl_object *object, struct hl_text *hex);

#endif
