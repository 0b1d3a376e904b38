#include "common/sys/elf_file.h"

#include <string.h>

enum hl_linking hl_elf_read_linking(hl_elf_reader *read, const void *file, ElfW(Phdr) * segment)
{
	ElfW(Ehdr) elf = { 0 };

	if (!read(file, 0, &elf, sizeof elf) || memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 ||
	    elf.e_phentsize != sizeof *segment || !elf.e_phnum)
		return HL_LINKING_UNKNOWN;
	for (unsigned i = 0; i < elf.e_phnum; i++) {
		if (!read(file, elf.e_phoff + i * sizeof *segment, segment, sizeof *segment))
			return HL_LINKING_UNKNOWN;
		if (segment->p_type == PT_INTERP)
			return HL_LINKING_DYNAMIC;
	}
	return HL_LINKING_STATIC;
}
