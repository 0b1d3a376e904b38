/* binary.h: what an ELF file says about how it is linked. The bytes may be anything: all reads are
 * checked. */
#ifndef HL_LAUNCHER_BINARY_H
#define HL_LAUNCHER_BINARY_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

struct hl_executable {
	bool is_32_bit;
	bool is_foreign; /* for another processor; the fields below are then unset */
	bool is_loader;  /* glibc's ld.so, which names no loader but does preload */
	bool defines_malloc;
	bool asks_for_symbolizer; /* as the runtime of any sanitizer does */
	bool has_sanitizer;       /* one that replaces malloc */
	char loader[PATH_MAX];    /* empty if there is none */
};

/* False if the bytes are not an ELF program. */
bool hl_executable_parse(struct hl_executable *binary, const void *bytes, size_t size);
bool hl_executable_read(struct hl_executable *binary, const char *path);

#endif
