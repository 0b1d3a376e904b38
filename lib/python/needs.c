#include "python/needs.h"

#include "base/memory.h"
#include "base/program.h"
#include "base/symbols.h"

#include <string.h>

enum { RECENT = 256, RECENT_SHIFT = 14, MOST_DEPTH = 32 };

static struct hl_lock lock;
static uint32_t count;
static HL_LARGE_BSS struct hl_needs *records[HL_MOST_BINARIES];
static HL_LARGE_BSS const struct hl_needs *recent[RECENT]; /* by address */

/* The start of glibc's own struct link_map, which has been the same since glibc 2.4. */
struct loader_entry {
	struct link_map map;
	const struct loader_entry *real;
	long name_space;
	const struct loader_name {
		const char *name;
		const struct loader_name *next;
	} * names;
};

/* A library may be needed under several names, which are links to one file, as conda's BLAS and LAPACK are.
 * Only the loader's own list has them all. */
static bool has_name(const struct link_map *map, const char *name)
{
	const struct loader_entry *entry = (const struct loader_entry *)map;

	for (const struct loader_name *known = entry->real == entry ? entry->names : NULL; known;
	     known = known->next)
		if (strcmp(known->name, name) == 0)
			return true;
	return false;
}

static const struct link_map *library_named(const char *name, bool came_with_program)
{
	const struct link_map *map = _r_debug.r_map;

	while (map && !has_name(map, name))
		map = came_with_program ? hl_program_next_library(map) : map->l_next;
	return map;
}

static struct hl_needs *record_of(const struct link_map *map)
{
	uint64_t identity = hl_object_identity(map);

	for (uint32_t i = count; i--;)
		if (records[i]->identity == identity)
			return records[i];
	return NULL;
}

/* A library that is loaded again at the same address gets its old record. */
static struct hl_needs *make_record(const struct hl_object *object)
{
	struct hl_needs *record = record_of(object->map);

	for (uint32_t i = 0; i < count; i++)
		if (records[i]->code.start - object->start < object->end - object->start ||
		    object->start - records[i]->code.start < records[i]->code.size)
			HL_STORE(records[i]->code.size, 0);
	if (!record) {
		if (count == HL_MOST_BINARIES || !(record = hl_memory_take(sizeof *record)))
			return NULL;
		record->identity = hl_object_identity(object->map);
		record->index = count;
		record->needed[count / 64] = (uint64_t)1 << count % 64;
		records[count] = record;
		HL_PUBLISH(count, count + 1);
	}
	HL_STORE(record->code.start, object->start);
	HL_PUBLISH(record->code.size, object->end - object->start);
	return record;
}

/* As a rule, the libraries that a binary needs were added before it. Those without an _init function were
 * not. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
static const struct hl_needs *add(const struct hl_object *object, void (*on_added)(const struct hl_object *),
                                  unsigned depth)
{
	struct hl_needs *record = make_record(object);
	const char *strings = hl_dynamic_tables_of(object->map).strings;
	bool came_with_program = hl_program_came_with(object->map);

	if (!record)
		return NULL;
	for (const ElfW(Dyn) *entry = object->map->l_ld; strings && entry->d_tag != DT_NULL; entry++) {
		const struct link_map *map =
			entry->d_tag == DT_NEEDED
				? library_named(strings + entry->d_un.d_val, came_with_program)
				: NULL;
		const struct hl_needs *needed = map ? record_of(map) : NULL;
		struct hl_object library;
		if (map && (!needed || !needed->code.size) && depth < MOST_DEPTH &&
		    hl_object_find((uintptr_t)map->l_ld, &library))
			needed = add(&library, on_added, depth + 1);
		for (size_t i = 0; needed && i < HL_MOST_BINARIES / 64; i++)
			HL_STORE(record->needed[i], record->needed[i] | needed->needed[i]);
	}
	on_added(object);
	return record;
}

void hl_needs_add(const struct hl_object *object, void (*on_added)(const struct hl_object *object))
{
	if (!hl_lock(&lock))
		return;
	add(object, on_added, 0);
	hl_unlock(&lock);
}

static bool holds(const struct hl_needs *record, uintptr_t return_address)
{
	uintptr_t size = HL_ACQUIRE(record->code.size);

	return hl_code_has_call((struct hl_code){ HL_LOAD(record->code.start), size }, return_address);
}

const struct hl_needs *hl_needs_find(uintptr_t return_address)
{
	const struct hl_needs **slot = &recent[hl_map_key(return_address >> RECENT_SHIFT) % RECENT];
	const struct hl_needs *record = HL_ACQUIRE(*slot);

	if (HL_LIKELY(record && holds(record, return_address)))
		return record;
	for (uint32_t i = HL_ACQUIRE(count); i--;) {
		if (holds(records[i], return_address)) {
			HL_PUBLISH(*slot, records[i]);
			return records[i];
		}
	}
	return NULL;
}
