#include "bind/slots.h"

#include "base/lock.h"
#include "base/program.h"
#include "common/sys/sys.h"

#include <sys/mman.h>

#ifdef __aarch64__
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, DATA_SLOT = R_AARCH64_GLOB_DAT };
#else
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, DATA_SLOT = R_X86_64_GLOB_DAT };
#endif

static uintptr_t dynamic_value(const struct link_map *map, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

static void visit_table(const struct link_map *map, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag,
                        size_t first, hl_slot_visitor *visit, void *context)
{
	struct hl_dynamic_tables tables = hl_dynamic_tables_of(map);
	size_t count = dynamic_value(map, size_tag) / sizeof(ElfW(Rela));
	const ElfW(Rela) *relocations = hl_dynamic_address(map, dynamic_value(map, table_tag));

	for (size_t i = first; tables.symbols && tables.strings && i < count; i++) {
		unsigned type = ELF64_R_TYPE(relocations[i].r_info);
		const ElfW(Sym) *symbol = &tables.symbols[ELF64_R_SYM(relocations[i].r_info)];
		if ((type == CALL_SLOT || type == DATA_SLOT) && symbol->st_shndx == SHN_UNDEF)
			visit((struct hl_slot){ tables.strings + symbol->st_name,
			                        (void **)(map->l_addr + relocations[i].r_offset) },
			      context);
	}
}

void hl_slots_visit(const struct link_map *map, hl_slot_visitor *visit, void *context)
{
	if (__ehdr_start.e_machine != EM_X86_64 && __ehdr_start.e_machine != EM_AARCH64)
		return;
	/* The relocations that name no symbol come first, and are most of them. */
	visit_table(map, DT_RELA, DT_RELASZ, dynamic_value(map, DT_RELACOUNT), visit, context);
	visit_table(map, DT_JMPREL, DT_PLTRELSZ, 0, visit, context);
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
