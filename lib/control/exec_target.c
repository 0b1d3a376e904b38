#include "control/exec_target.h"

#include "base/hidden.h"
#include "common/sys/elf_file.h"
#include "common/sys/sys.h"
#include "store/destination.h"
#include "store/message.h"

void hl_target_warn_if_static(const char *path)
{
	struct stat status;
	ElfW(Phdr) segment;

	/* The loader has no interpreter either, but it does preload. */
	if (!hl_destination.is_root_image || hl_destination.is_left_out ||
	    hl_starts_with(hl_path_name(path), "ld-") || hl_sys_stat(path, &status) < 0 ||
	    !S_ISREG(status.st_mode))
		return;
	int fd = hl_sys_open(path, O_RDONLY);
	bool is_static = hl_elf_read_linking(fd, &segment) == HL_LINKING_STATIC;
	hl_sys_close(fd);
	if (!is_static)
		return;
	struct hl_strbuf text = hl_message_begin_bare();
	hl_strbuf_add(&text, "heapline: warning: ");
	hl_strbuf_add_shell_word(&text, hl_hidden_path(path));
	hl_strbuf_add(&text, " is linked statically, so its heap cannot be seen");
	hl_message_end(&text);
}
