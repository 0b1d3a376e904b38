#include "bind/detour.h"

#include "base/memory.h"
#include "base/program.h"
#include "bind/code/near.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/mman.h>

#ifdef HL_HAS_DETOURS

/* The stubs of one call of hl_detours_install. */
struct stubs {
	char *pages;
	size_t size;
	const struct link_map *map;
	const void *dynamic_section;
	const char *first_site;
};

static struct hl_array installed;
static size_t installed_count;

struct detour_batch {
	struct hl_loaded_binary binary;
	const struct hl_detour *detours;
	size_t count;
};

/* How many bytes of a code segment follow the address. */
static size_t code_from(struct hl_loaded_binary binary, const ElfW(Phdr) * segment, const char *address)
{
	uintptr_t offset = (uintptr_t)address - binary.map->l_addr - segment->p_vaddr;
	bool is_code = segment->p_type == PT_LOAD && segment->p_flags & PF_R && segment->p_flags & PF_X;

	return is_code && offset < segment->p_filesz ? segment->p_filesz - offset : 0;
}

static size_t readable_from(struct hl_loaded_binary binary, const char *address)
{
	size_t size = 0;

	for (size_t i = 0; i < binary.header_count && !size; i++)
		size = code_from(binary, &binary.headers[i], address);
	return size;
}

/* Whether the address is past a function's first byte, and before the end of its patch. */
static bool is_inside_a_patch(struct detour_batch batch, uintptr_t address)
{
	for (const struct hl_detour *detour = batch.detours; detour < batch.detours + batch.count; detour++)
		if (address - (uintptr_t)detour->code - 1 < HL_LANDING_PAD_SIZE + HL_JUMP_SIZE &&
		    address < (uintptr_t)hl_machine_patch_site(detour) + HL_JUMP_SIZE)
			return true;
	return false;
}

/* A loop back to the function's first byte would enter the hook again at each turn. */
static bool avoids_patches(struct detour_batch batch, const struct hl_detour *detour)
{
	uintptr_t start = (uintptr_t)detour->code;

	for (size_t at = 0; at < detour->size;) {
		struct hl_instruction instruction = hl_machine_decode(detour->code + at, detour->size - at);
		uintptr_t offset = instruction.target - start;
		bool stays_in_body = offset >= HL_LANDING_PAD_SIZE + HL_JUMP_SIZE && offset < detour->size;
		if (!instruction.size || (offset == 0 && !instruction.is_call) ||
		    (instruction.target && !stays_in_body && is_inside_a_patch(batch, instruction.target)))
			return false;
		at += instruction.size;
	}
	return !is_inside_a_patch(batch, start);
}

static bool can_patch(struct detour_batch batch, struct hl_span *reached)
{
	for (const struct hl_detour *detour = batch.detours; detour < batch.detours + batch.count; detour++) {
		size_t readable = readable_from(batch.binary, detour->code);
		if (!detour->size || detour->size > readable ||
		    !hl_machine_can_move(detour, readable, reached))
			return false;
	}
	for (size_t i = 0; i < batch.count; i++)
		if (!avoids_patches(batch, &batch.detours[i]))
			return false;
	return true;
}

/* A library that is loaded again often gets the same link_map and address, but its code is fresh. */
static bool is_in_use(const struct stubs *stubs, struct hl_loaded_binary newest)
{
	const struct link_map *map = _r_debug.r_map;
	char jump[HL_JUMP_SIZE];

	while (map && map != stubs->map)
		map = map->l_next;
	if (!map || map->l_ld != stubs->dynamic_section)
		return false;
	hl_machine_encode_jump(jump, (uintptr_t)stubs->first_site, (uintptr_t)stubs->pages);
	return map != newest.map || (readable_from(newest, stubs->first_site) >= sizeof jump &&
	                             memcmp(stubs->first_site, jump, sizeof jump) == 0);
}

static void unmap_unused_stubs(struct hl_loaded_binary newest)
{
	struct stubs *all = installed.items;

	for (size_t i = installed_count; i-- > 0;) {
		if (is_in_use(&all[i], newest))
			continue;
		HL_SYS(SYS_munmap, all[i].pages, all[i].size);
		all[i] = all[--installed_count];
	}
}

/* Sets the access to the pages with patches in the first `segment_count` segments: what the binary asks for,
 * and `extra`. Returns for how many segments that worked. */
static size_t protect(struct detour_batch batch, size_t segment_count, int extra)
{
	extra |= hl_machine_code_protection(batch.binary);
	for (size_t done = 0; done < segment_count; done++) {
		const ElfW(Phdr) *segment = &batch.binary.headers[done];
		int access = PROT_READ | PROT_EXEC | (segment->p_flags & PF_W ? PROT_WRITE : 0) | extra;
		struct hl_span span = { UINTPTR_MAX, 0 };
		for (size_t i = 0; i < batch.count; i++) {
			if (!code_from(batch.binary, segment, batch.detours[i].code))
				continue;
			uintptr_t site = (uintptr_t)hl_machine_patch_site(&batch.detours[i]);
			hl_span_include(&span, site & -hl_program.page_size);
			hl_span_include(&span, site + HL_JUMP_SIZE - 1);
		}
		if (span.high && HL_SYS(SYS_mprotect, span.low, span.high - span.low, access) < 0)
			return done;
	}
	return segment_count;
}

static void write_patches(struct detour_batch batch, const char *stubs)
{
	for (size_t i = 0; i < batch.count; i++) {
		char *site = hl_machine_patch_site(&batch.detours[i]);
		hl_machine_encode_jump(site, (uintptr_t)site, (uintptr_t)stubs + i * HL_STUB_SIZE);
		__builtin___clear_cache(site, site + HL_JUMP_SIZE);
	}
}

/* The code stays executable throughout, so a policy that forbids the change leaves it as it was. */
static bool patch(struct detour_batch batch, const struct stubs *stubs)
{
	for (size_t i = 0; i < batch.count; i++)
		*batch.detours[i].original =
			hl_machine_write_stub(&batch.detours[i], stubs->pages + i * HL_STUB_SIZE);
	__builtin___clear_cache(stubs->pages, stubs->pages + stubs->size);
	if (HL_SYS(SYS_mprotect, stubs->pages, stubs->size, PROT_READ | PROT_EXEC) < 0)
		return false;
	size_t writable = protect(batch, batch.binary.header_count, PROT_WRITE);
	if (writable == batch.binary.header_count)
		write_patches(batch, stubs->pages);
	protect(batch, writable, 0);
	return writable == batch.binary.header_count;
}

enum hl_detour_result hl_detours_install(struct hl_loaded_binary binary, const struct hl_detour *detours,
                                         size_t count)
{
	struct detour_batch batch = { binary, detours, count };
	struct hl_span reached = { UINTPTR_MAX, 0 };

	if (!count)
		return HL_DETOUR_DONE;
	if (!can_patch(batch, &reached))
		return HL_DETOUR_UNKNOWN_CODE;
	unmap_unused_stubs(binary);

	struct stubs stubs = { .size = HL_ROUND_UP(count * HL_STUB_SIZE, hl_program.page_size),
		               .map = binary.map,
		               .dynamic_section = binary.map->l_ld,
		               .first_site = hl_machine_patch_site(detours) };
	if (hl_array_fit(&installed, installed_count + 1, sizeof stubs))
		stubs.pages = hl_near_map(binary, reached, stubs.size);
	if (!stubs.pages)
		return HL_DETOUR_NO_ROOM;
	if (!patch(batch, &stubs)) {
		for (size_t i = 0; i < count; i++)
			*detours[i].original = detours[i].code;
		HL_SYS(SYS_munmap, stubs.pages, stubs.size);
		return HL_DETOUR_FORBIDDEN;
	}
	if (!hl_program_came_with(binary.map))
		((struct stubs *)installed.items)[installed_count++] = stubs;
	return HL_DETOUR_DONE;
}

#else

enum hl_detour_result hl_detours_install(struct hl_loaded_binary binary, const struct hl_detour *detours,
                                         size_t count)
{
	(void)binary, (void)detours;
	return count ? HL_DETOUR_UNKNOWN_CODE : HL_DETOUR_DONE;
}

void hl_branches_find(const char *code, size_t size, uintptr_t address, const uintptr_t *targets,
                      size_t target_count, hl_branch_visitor *visit, void *context)
{
	(void)code, (void)size, (void)address, (void)targets, (void)target_count, (void)visit, (void)context;
}

#endif
