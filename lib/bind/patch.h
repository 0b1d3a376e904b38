/* patch.h: finds machine code in a loaded binary, and replaces it by a jump. x86-64 only: on other
 * processors hl_patch_jump returns false. Threads: no other may be running the code that is patched. */
#ifndef HL_BIND_PATCH_H
#define HL_BIND_PATCH_H

#include <link.h>
#include <stdbool.h>

/* Searches from `start` to `end` for `size` bytes of `code`, at multiples of `size`. Reads only the
 * executable segments in `headers`, those of a binary with that load bias. NULL if the code is not there. */
char *hl_patch_find(const ElfW(Phdr) * headers, size_t count, uintptr_t bias, uintptr_t start, uintptr_t end,
                    const char *code, size_t size);

/* Writes 12 bytes at `code` that jump to `target` and overwrite rax. False, with nothing changed, if the
 * system forbids writing to code. */
bool hl_patch_jump(char *code, void (*target)(void));

#endif
