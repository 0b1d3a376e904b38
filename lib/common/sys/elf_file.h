/* elf_file.h: tells a static program from a dynamic one. No malloc. Signals: safe. */
#ifndef HL_COMMON_SYS_ELF_FILE_H
#define HL_COMMON_SYS_ELF_FILE_H

#include <link.h>
#include <stdbool.h>

enum hl_linking { HL_LINKING_UNKNOWN, HL_LINKING_STATIC, HL_LINKING_DYNAMIC };

/* Copies `size` bytes from `offset` in the file. False if they are not all there. */
typedef bool hl_elf_reader(const void *file, uint64_t offset, void *into, size_t size);

/* Unknown if the file is damaged, or no ELF program of the caller's word size. For a dynamic program,
 * *segment is its PT_INTERP. The loader itself counts as static. */
enum hl_linking hl_elf_read_linking(hl_elf_reader *read, const void *file, ElfW(Phdr) * segment);

#endif
