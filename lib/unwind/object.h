/* object.h: which loaded ELF object holds an address. Never waits for the loader.
 * The address must be one that a running function returns to, so that its object cannot go away.
 * Threads: any. Signals: safe. */
#ifndef HL_UNWIND_OBJECT_H
#define HL_UNWIND_OBJECT_H

#include "bind/slots.h"
#include "common/sys/strbuf.h"

#include <limits.h>
#include <link.h>
#include <sys/stat.h>

struct hl_object {
	const struct link_map *map;
	const ElfW(Phdr) * headers;
	size_t header_count;
	uintptr_t start, end;
	uintptr_t entry;             /* its entry point; 0 for the program itself */
	const uint8_t *eh_frame_hdr; /* NULL if it has none */
	bool has_holes;              /* the kernel mapped it, so others may lie between its segments */
};

/* The part of it that lib/bind needs. */
static inline struct hl_loaded_binary hl_object_binary(const struct hl_object *object)
{
	return (struct hl_loaded_binary){ object->map, object->headers, object->header_count };
}

void hl_object_init(void);
bool hl_object_find(uintptr_t address, struct hl_object *object);
bool hl_object_holds(const struct hl_object *object, uintptr_t address);

/* What hl_object_find does before glibc 2.35, which brought _dl_find_object. */
bool hl_object_search_list(uintptr_t address, struct hl_object *object);

/* A hash that tells a library from an earlier one with the same link_map, with no system call. 0 for NULL. */
static inline uint64_t hl_object_identity(const struct link_map *map)
{
	return map ? hl_hash_string((uintptr_t)map->l_ld, map->l_name) : 0;
}

/* The file that an object was loaded from. */
struct hl_object_file {
	struct stat status; /* all zero if unknown; without a build ID, never a replacement's */
	char build_id[129]; /* in hex; empty if it has none */
	char path[PATH_MAX], path_now[PATH_MAX];
};

void hl_object_describe_file(const struct hl_object *object, struct hl_object_file *file);

/* Adds the name of the link in /proc that leads to the object's file, even after its removal. Any process can
 * read a library's link, but only a privileged one can follow it. */
void hl_object_link(const struct hl_object *object, struct hl_strbuf *link);

#endif
