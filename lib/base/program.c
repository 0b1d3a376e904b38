#include "base/program.h"

#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <sys/auxv.h>
#include <unistd.h>

/* Points at argc, which argv and the environment follow. */
extern void *__libc_stack_end;

struct hl_program hl_program HL_LARGE_BSS;

static void copy_arguments(char *const *arguments)
{
	struct hl_program *program = &hl_program;

	for (; *arguments && !program->arguments_cut; arguments++) {
		size_t room = sizeof program->arguments - program->arguments_size;
		program->arguments_cut = room == 0;
		if (program->arguments_cut)
			break;
		if (!program->live_arguments ||
		    *arguments !=
		            program->live_arguments + (program->arguments_size - program->live_offset)) {
			bool is_on_stack = (uintptr_t)*arguments > (uintptr_t)arguments;
			program->live_arguments = is_on_stack ? *arguments : NULL;
			program->live_offset = program->arguments_size;
		}
		struct hl_strbuf text = hl_strbuf_in(program->arguments + program->arguments_size, room);
		hl_strbuf_add(&text, *arguments);
		program->arguments_size += text.length + 1;
		program->argument_count++;
		program->arguments_cut = text.cut;
	}
}

static void find_executable(const char *path)
{
	/* With no interpreter, the kernel ran the loader itself: `ld.so ./program`. */
	if (getauxval(AT_BASE) && hl_sys_read_link("/proc/self/exe", hl_program.executable, PATH_MAX) > 0)
		return;
	struct hl_strbuf text = HL_TEXT(hl_program.executable);
	long length = *path == '/' ? 0 : HL_SYS(SYS_getcwd, text.data, text.capacity);
	if (length > 0) {
		text.length = (size_t)length - 1;
		hl_strbuf_add(&text, "/");
	}
	hl_strbuf_add(&text, path);
}

static char **first_environment(void)
{
	return (char **)__libc_stack_end + 1 + *(long *)__libc_stack_end + 1;
}

char **hl_program_environment(void)
{
	return environ ? environ : first_environment();
}

void hl_program_note_root(const char *folder)
{
	char link[32];

	if (*hl_program.root)
		return;
	int fd = hl_sys_open(folder, O_PATH | O_DIRECTORY);
	if (hl_sys_read_link(HL_SNPRINTF(link, "/proc/self/fd/%d", fd), hl_program.root, PATH_MAX) == 1)
		*hl_program.root = '\0';
	hl_program.root_id = hl_file_id_of(fd);
	hl_sys_close(fd);
}

void hl_program_read(void)
{
	const uintptr_t unlimited_stack = (uintptr_t)1 << 36;
	char **arguments = (char **)__libc_stack_end + 1;
	const char *first = *arguments ? *arguments : "", *path = (const char *)getauxval(AT_EXECFN);
	bool is_indirect = !path || !getauxval(AT_BASE) || hl_starts_with(path, "/proc/") ||
	                   hl_starts_with(path, "/dev/fd/");

	hl_program.first_environment = first_environment();
	hl_program.environment = hl_program_environment();
	hl_program.name = is_indirect ? first : path;
	hl_program.headers = (const ElfW(Phdr) *)getauxval(AT_PHDR);
	hl_program.header_count = getauxval(AT_PHNUM);
	hl_program.page_size = getauxval(AT_PAGESZ);
	hl_program.stack_top = (uintptr_t)__libc_stack_end;
	hl_program.stack_size_limit = hl_sys_limit(RLIMIT_STACK, 0);
	hl_program.stack_size_limit = HL_MIN(hl_program.stack_size_limit, unlimited_stack);
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		hl_program.last_library = map;
	copy_arguments(arguments);
	find_executable(hl_program.name);
}

bool hl_program_came_with(const struct link_map *map)
{
	const struct link_map *known = _r_debug.r_map;

	while (known && known != map)
		known = hl_program_next_library(known);
	return known && hl_program.last_library;
}
