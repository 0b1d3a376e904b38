#include "control/exec_target.h"

#include "common/sys/sys.h"
#include "control/messages.h"
#include "store/destination.h"

#include <link.h>
#include <string.h>

static bool read_at(int fd, void *into, size_t size, uint64_t offset)
{
	return HL_SYS(SYS_pread64, fd, into, size, offset) == (long)size;
}

static bool lacks_interpreter(int fd)
{
	ElfW(Ehdr) elf = { 0 };
	ElfW(Phdr) header = { 0 };

	if (!read_at(fd, &elf, sizeof elf, 0) || memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 ||
	    elf.e_phentsize != sizeof header)
		return false;
	for (unsigned i = 0; i < elf.e_phnum; i++)
		if (!read_at(fd, &header, sizeof header, elf.e_phoff + i * sizeof header) ||
		    header.p_type == PT_INTERP)
			return false;
	return true;
}

void hl_target_warn_if_static(const char *path)
{
	struct stat status;

	/* The loader has no interpreter either, but it does preload. */
	if (!hl_destination.is_root_image || hl_destination.is_left_out ||
	    hl_starts_with(hl_path_name(path), "ld-") || hl_sys_stat(path, &status) < 0 ||
	    !S_ISREG(status.st_mode))
		return;
	int fd = hl_sys_open(path, O_RDONLY);
	bool is_static = lacks_interpreter(fd);
	hl_sys_close(fd);
	if (is_static)
		hl_say_static_program(path);
}
