#include "common/sys/elf_file.h"

#include "common/sys/sys.h"

#include <string.h>

enum hl_linking hl_elf_read_linking(int fd, ElfW(Phdr) * segment)
{
	ElfW(Ehdr) elf = { 0 };

	if (HL_SYS(SYS_pread64, fd, &elf, sizeof elf, 0) != sizeof elf ||
	    memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 || elf.e_phentsize != sizeof *segment || !elf.e_phnum)
		return HL_LINKING_UNKNOWN;
	for (unsigned i = 0; i < elf.e_phnum; i++) {
		uint64_t offset = elf.e_phoff + i * sizeof *segment;
		if (HL_SYS(SYS_pread64, fd, segment, sizeof *segment, offset) != sizeof *segment)
			return HL_LINKING_UNKNOWN;
		if (segment->p_type == PT_INTERP)
			return HL_LINKING_DYNAMIC;
	}
	return HL_LINKING_STATIC;
}
