/* program.h: what the kernel told this program image when it started. */
#ifndef HL_BASE_PROGRAM_H
#define HL_BASE_PROGRAM_H

#include "common/sys/compiler.h"
#include "common/sys/file_id.h"

#include <limits.h>
#include <link.h>
#include <stdbool.h>

extern HL_HIDDEN struct hl_program {
	char **environment;        /* valid only at start */
	const char *name;          /* as given to exec, so a script's own. Valid only at start */
	char **first_environment;  /* the kernel's array */
	struct hl_file_id root_id; /* of `root` */
	size_t arguments_size, argument_count;
	bool arguments_cut;
	/* The program's own memory that holds `arguments` from `live_offset` on, or NULL. The offset is 0
	 * unless the loader or a constructor has changed argv, so that its strings no longer lie in a row. */
	const char *live_arguments;
	size_t live_offset;
	const ElfW(Phdr) * headers;
	size_t header_count;
	uintptr_t page_size;
	/* Of the main thread. The kernel keeps other mappings at least the limit below the top. */
	uintptr_t stack_top, stack_size_limit;
	const struct link_map *last_library; /* the last that was loaded with the program */
	/* The buffers come last, so that the fields above share a page. */
	char executable[PATH_MAX];
	char root[PATH_MAX];     /* the folder given to chroot, as seen from outside; empty for none */
	char arguments[8 << 10]; /* each ends with a NUL. Secrets are unmasked: see command.h */
} hl_program;

/* The library's own ELF header, which the linker defines. */
extern HL_HIDDEN const ElfW(Ehdr) __ehdr_start;

/* These two work even before libc's own constructor has run. May change errno. */
void hl_program_read(void);
char **hl_program_environment(void);

/* Steps through the binaries that were loaded with the program, from _r_debug.r_map on. NULL after the
 * last. */
static inline const struct link_map *hl_program_next_library(const struct link_map *map)
{
	return map == hl_program.last_library ? NULL : map->l_next;
}

/* Whether the binary was loaded with the program, and so is never unloaded. */
bool hl_program_came_with(const struct link_map *map);

/* Before chroot. Sets `root`, if /proc tells where the folder is. */
void hl_program_note_root(const char *folder);

#endif
