/* elf_file.h: one ELF file of any architecture, from a path that is not trusted. */
#ifndef HL_SYMBOLS_ELF_ELF_FILE_H
#define HL_SYMBOLS_ELF_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

/* All zero is no file. */
struct hl_elf_file {
	Elf *elf;
	int fd;
	char *path;
};

/* Returns NULL, or why it cannot be read. It opens nothing but regular files, and so never waits. */
const char *hl_elf_open(struct hl_elf_file *file, const char *path);
/* Like hl_elf_open, for a file that is open. It takes over `fd`. */
const char *hl_elf_adopt(struct hl_elf_file *file, int fd, const char *path);
/* The symbols that a stripped file keeps compressed in .gnu_debugdata (MiniDebugInfo), if it has any. */
void hl_elf_open_embedded(struct hl_elf_file *file, Elf *outer);
void hl_elf_close(struct hl_elf_file *file);

/* Whether something is there that could block or have effects when opened or read. */
bool hl_path_is_special(const char *path);

/* The bytes in hex. To be freed. */
char *hl_build_id_text(const void *bytes, size_t size);
/* In hex, or empty. To be freed. */
char *hl_elf_build_id(Elf *elf);
/* The file's CRC-32, as .gnu_debuglink has it. */
uint32_t hl_elf_checksum(Elf *elf);

/* NULL unless the section is there with its contents. These take a NULL file too. */
Elf_Scn *hl_elf_section(Elf *elf, const char *name);
const Elf_Data *hl_elf_section_data(Elf *elf, const char *name);
Elf_Scn *hl_elf_section_of_type(Elf *elf, uint32_t type);
/* The bytes from an address to the end of its section, or NULL if the program could change them. */
const unsigned char *hl_elf_constant_bytes(Elf *elf, uint64_t address, size_t *size);

#endif
