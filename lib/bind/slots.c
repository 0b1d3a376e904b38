#include "bind/slots.h"

#include "base/lock.h"
#include "base/program.h"
#include "bind/imports.h"
#include "common/sys/sys.h"

#include <sys/mman.h>

#ifdef __aarch64__
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, DATA_SLOT = R_AARCH64_GLOB_DAT, POINTER = R_AARCH64_ABS64 };
#else
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, DATA_SLOT = R_X86_64_GLOB_DAT, POINTER = R_X86_64_64 };
#endif

struct walk {
	struct hl_loaded_binary binary;
	bool wants_all;
	hl_slot_visitor *visit;
	void *context;
};

/* A pointer can also be in a packed struct, or in code that was not compiled for a library. */
static bool is_plain_data(struct hl_loaded_binary binary, uintptr_t offset)
{
	for (size_t i = 0; i < binary.header_count && offset % sizeof(void *) == 0; i++)
		if (binary.headers[i].p_type == PT_LOAD &&
		    offset - binary.headers[i].p_vaddr < binary.headers[i].p_memsz)
			return binary.headers[i].p_flags & PF_W;
	return false;
}

static bool is_wanted(const struct walk *walk, const ElfW(Rela) * relocation, const ElfW(Sym) * symbol)
{
	unsigned type = ELF64_R_TYPE(relocation->r_info);

	if (type == CALL_SLOT || type == DATA_SLOT)
		return symbol->st_shndx == SHN_UNDEF ||
		       (walk->wants_all && ELF64_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT);
	return walk->wants_all && type == POINTER && !relocation->r_addend &&
	       is_plain_data(walk->binary, relocation->r_offset);
}

static void visit_table(const struct walk *walk, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag, size_t first)
{
	const struct link_map *map = walk->binary.map;
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(map);
	size_t count = hl_dynamic_value(map, size_tag) / sizeof(ElfW(Rela));
	const ElfW(Rela) *relocations = hl_dynamic_address(map, hl_dynamic_value(map, table_tag));

	for (size_t i = first; tables.symbols && tables.strings && i < count; i++) {
		uint32_t index = ELF64_R_SYM(relocations[i].r_info);
		if (is_wanted(walk, &relocations[i], &tables.symbols[index]))
			walk->visit(
				(struct hl_slot){ .name = tables.strings + tables.symbols[index].st_name,
			                          .address = (void **)(map->l_addr + relocations[i].r_offset),
			                          .symbol = index,
			                          .is_for_calls =
			                                  ELF64_R_TYPE(relocations[i].r_info) == CALL_SLOT },
				walk->context);
	}
}

static void visit_tables(struct walk walk)
{
	if (__ehdr_start.e_machine != EM_X86_64 && __ehdr_start.e_machine != EM_AARCH64)
		return;
	/* The relocations that name no symbol come first, and are most of them. */
	visit_table(&walk, DT_RELA, DT_RELASZ, hl_dynamic_value(walk.binary.map, DT_RELACOUNT));
	visit_table(&walk, DT_JMPREL, DT_PLTRELSZ, 0);
}

void hl_slots_visit(const struct link_map *map, hl_slot_visitor *visit, void *context)
{
	visit_tables((struct walk){ { .map = map }, false, visit, context });
}

void hl_slots_visit_all(struct hl_loaded_binary binary, hl_slot_visitor *visit, void *context)
{
	visit_tables((struct walk){ binary, true, visit, context });
}

/* The loader protects only the pages that end within the RELRO segment. */
static bool is_read_only(struct hl_loaded_binary binary, uintptr_t page)
{
	for (const ElfW(Phdr) *segment = binary.headers; segment < binary.headers + binary.header_count;
	     segment++) {
		uintptr_t start = binary.map->l_addr + segment->p_vaddr;
		if (segment->p_type == PT_GNU_RELRO && page >= (start & -hl_program.page_size) &&
		    page + hl_program.page_size <= start + segment->p_memsz)
			return true;
	}
	return false;
}

bool hl_slot_write(struct hl_loaded_binary binary, void **slot, void *value)
{
	static struct hl_lock lock; /* or one thread could protect the page while another writes to it */
	uintptr_t page = (uintptr_t)slot & -hl_program.page_size;

	if (!is_read_only(binary, page)) {
		HL_PUBLISH(*slot, value);
		return true;
	}
	if (!hl_lock(&lock))
		return false;
	bool is_writable = HL_SYS(SYS_mprotect, page, hl_program.page_size, PROT_READ | PROT_WRITE) == 0;
	if (is_writable) {
		HL_PUBLISH(*slot, value);
		HL_SYS(SYS_mprotect, page, hl_program.page_size, PROT_READ);
	}
	hl_unlock(&lock);
	return is_writable;
}
