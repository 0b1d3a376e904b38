#include "bind/patch.h"

#include "base/program.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/mman.h>

char *hl_patch_find(const ElfW(Phdr) * headers, size_t count, uintptr_t bias, uintptr_t start, uintptr_t end,
                    const char *code, size_t size)
{
	for (const ElfW(Phdr) *segment = headers; segment < headers + count; segment++) {
		uintptr_t low = bias + segment->p_vaddr, high = HL_MIN(low + segment->p_filesz, end);
		if (segment->p_type != PT_LOAD || segment->p_flags != (PF_R | PF_X) || start < low)
			continue;
		for (uintptr_t at = HL_ROUND_UP(start, size); at + size <= high; at += size)
			if (memcmp((char *)at, code, size) == 0)
				return (char *)at;
	}
	return NULL;
}

/* The page stays executable throughout, so a security policy that forbids the change leaves it as it was. */
bool hl_patch_jump(char *code, void (*target)(void))
{
	enum { OPCODE_SIZE = 2 };
	char jump[12] = "\x48\xb8........\xff\xe0"; /* mov rax, TARGET; jmp rax */
	uintptr_t page = (uintptr_t)code & -hl_program.page_size, size = (uintptr_t)code + sizeof jump - page;

	if (__ehdr_start.e_machine != EM_X86_64 ||
	    HL_SYS(SYS_mprotect, page, size, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
		return false;
	memcpy(jump + OPCODE_SIZE, &target, sizeof target);
	memcpy(code, jump, sizeof jump);
	HL_SYS(SYS_mprotect, page, size, PROT_READ | PROT_EXEC);
	return true;
}
