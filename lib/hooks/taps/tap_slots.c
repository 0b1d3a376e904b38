#include "hooks/taps/tap_slots.h"

#include "base/lock.h"
#include "bind/imports.h"
#include "bind/slots.h"
#include "hooks/taps/taps.h"
#include "unwind/object.h"

#include <string.h>

enum { LEAST_MAPPING = 64 << 10, LEAST_TOTAL = 2 << 20, MOST_BINARIES = 32, MOST_TAPS = 24 };

/* The binaries that have made private mappings. One that comes when the table is full replaces the oldest. */
static struct {
	struct hl_lock lock;
	struct mapping_binary {
		uintptr_t start, end;
		uint64_t identity, bytes;
	} binaries[MOST_BINARIES];
	unsigned count; /* of all that there have been */
	bool has_tapped_program;
} mappers;

/* The taps that can be used in this process. */
static struct {
	struct hl_tap items[MOST_TAPS];
	size_t count;
} usable;

/* A program that is not position-independent and takes a function's address makes its own stub that address.
 * A tap that called the stub would call itself. */
static void add_if_usable(struct hl_tap tap, void *context)
{
	struct hl_object object;

	(void)context;
	if (tap.wrapped && hl_object_find((uintptr_t)tap.wrapped, &object) && object.map != _r_debug.r_map &&
	    usable.count < MOST_TAPS)
		usable.items[usable.count++] = tap;
}

/* Whether a slot that is not bound yet would be bound to what the tap calls. glibc keeps an older, different
 * function under some names. */
static bool would_bind_alike(const struct link_map *map, const struct hl_tap *tap)
{
	const char *wanted = hl_imported_version(map, tap->name);
	const char *own = hl_imported_version(hl_symbol_own_object(), tap->name);
	void *old = hl_symbol_old_in(hl_symbol_glibc(), tap->name);

	return !old || old == tap->wrapped || (wanted && own && strcmp(wanted, own) == 0);
}

/* A data slot gives the program a function's address, which it may compare with one that it took earlier. So
 * such slots are left alone, except in a binary that makes its calls through them, as with Rust or -fno-plt.
 */
struct tapped_binary {
	const struct hl_object *object;
	bool has_call_slots, calls_through_data;
};

static void survey_slot(struct hl_slot slot, void *context)
{
	struct tapped_binary *binary = context;

	binary->has_call_slots |= slot.is_for_calls;
	/* Nobody takes the address of this one. */
	binary->calls_through_data |= !slot.is_for_calls && strcmp(slot.name, "__errno_location") == 0;
}

static void tap_slot(struct hl_slot slot, void *context)
{
	const struct tapped_binary *binary = context;
	const struct hl_object *object = binary->object;

	if (!slot.is_for_calls && binary->has_call_slots && !binary->calls_through_data)
		return;
	for (const struct hl_tap *tap = usable.items; tap < usable.items + usable.count; tap++) {
		if (*tap->name != *slot.name || strcmp(tap->name, slot.name) != 0)
			continue;
		void *bound = HL_LOAD(*slot.address);
		if (bound == tap->wrapped ||
		    (hl_object_holds(object, (uintptr_t)bound) && would_bind_alike(object->map, tap)))
			hl_slot_write(hl_object_binary(object), slot.address, tap->wrapper);
	}
}

/* Python copies memory while its frames are half made, when no stack can be taken. */
static void tap_binary(struct hl_object *object)
{
	struct tapped_binary binary = { .object = object };

	if (object->map == hl_symbol_own_object() || hl_symbol_in(object->map, "PyEval_SaveThread").address)
		return;
	if (!usable.count)
		hl_taps_visit(add_if_usable, NULL);
	hl_slots_visit(object->map, survey_slot, &binary);
	hl_slots_visit(object->map, tap_slot, &binary);
}

/* The program itself often fills what a library has mapped. */
static void tap_program(void)
{
	struct hl_object program;

	if (!mappers.has_tapped_program && hl_object_find((uintptr_t)_r_debug.r_map->l_ld, &program))
		tap_binary(&program);
	mappers.has_tapped_program = true;
}

static struct mapping_binary *mapper_of(const struct hl_object *object)
{
	uint64_t identity = hl_object_identity(object->map);

	for (unsigned i = 0; i < HL_MIN(mappers.count, MOST_BINARIES); i++)
		if (mappers.binaries[i].identity == identity)
			return &mappers.binaries[i];
	struct mapping_binary *mapper = &mappers.binaries[mappers.count % MOST_BINARIES];
	*mapper = (struct mapping_binary){ .identity = identity };
	HL_PUBLISH(mappers.count, mappers.count + 1);
	return mapper;
}

bool hl_tap_slots_note_mapping(uintptr_t caller, size_t size)
{
	struct hl_object object;

	if (size < LEAST_MAPPING)
		return false;
	if (!hl_object_find(caller, &object) || !hl_try_lock(&mappers.lock))
		return size >= LEAST_TOTAL;
	struct mapping_binary *mapper = mapper_of(&object);
	uint64_t before = mapper->bytes, after = mapper->bytes += size;
	/* Again whenever the total has doubled: the library may have been loaded anew in the same place. */
	if (after >= LEAST_TOTAL && (before ^ after) > before) {
		tap_binary(&object);
		tap_program();
		HL_STORE(mapper->start, object.start);
		HL_STORE(mapper->end, object.end);
	}
	hl_unlock(&mappers.lock);
	return after >= LEAST_TOTAL;
}

bool hl_tap_slots_cover(uintptr_t address)
{
	for (unsigned i = HL_MIN(HL_ACQUIRE(mappers.count), MOST_BINARIES); i--;)
		if (address >= HL_LOAD(mappers.binaries[i].start) &&
		    address < HL_LOAD(mappers.binaries[i].end))
			return true;
	return false;
}
