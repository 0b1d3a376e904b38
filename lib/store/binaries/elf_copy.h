/* elf_copy.h: copies the sections of a loaded binary's file that give names to addresses. The copy is an ELF
 * file like those of objcopy --only-keep-debug: it has all section headers, and cannot be run.
 *
 * The file may hold anything, and may change at any time. It is only read, never mapped or linked.
 * Threads: any, each with a struct of its own. */
#ifndef HL_STORE_BINARIES_ELF_COPY_H
#define HL_STORE_BINARIES_ELF_COPY_H

#include "unwind/object.h"

enum { HL_MOST_SECTIONS = 1024 };

/* Too large for a stack. */
struct hl_elf_copy {
	int fd;
	struct stat status; /* as it was opened */
	bool is_program;
	ElfW(Ehdr) header;
	ElfW(Shdr) sections[HL_MOST_SECTIONS];
	char names[32 << 10];
	_Alignas(ElfW(Shdr)) char buffer[HL_MOST_SECTIONS * sizeof(ElfW(Shdr))];
};

enum hl_elf_content { HL_ELF_SYMBOLS, HL_ELF_SYMBOLS_AND_DWARF };

/* False unless `path` is an ELF file whose notes, and so whose build ID, are those of `object` in memory.
 * After true, call hl_elf_copy_close. */
bool hl_elf_copy_open(struct hl_elf_copy *copy, const char *path, const struct hl_object *object,
                      bool has_build_id);
void hl_elf_copy_close(struct hl_elf_copy *copy);

bool hl_elf_copy_has_dwarf(const struct hl_elf_copy *copy);
/* The name in .gnu_debuglink, or NULL. It lasts until the next call. */
const char *hl_elf_copy_debug_link(struct hl_elf_copy *copy);

uint64_t hl_elf_copy_size(const struct hl_elf_copy *copy, enum hl_elf_content content);

/* The target is an ELF file only after the last write.
 * Returns 0 or a negative errno: -ESTALE if the original was written to since it was opened. */
int hl_elf_copy_write(struct hl_elf_copy *copy, enum hl_elf_content content, int target);

#endif
