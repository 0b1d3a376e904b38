#include "common/run/name_lock.h"

#include "common/run/files.h"
#include "common/sys/file_id.h"

#include <sys/file.h>

static HL_LARGE_BSS char path[PATH_MAX];
static int held = -1;

static int open_lock(void)
{
	int fd = hl_file_create(path, O_RDWR);

	if (fd != -EEXIST)
		return fd;
	/* Another user's lock is ignored, or any user could make each run in /tmp wait. */
	if (hl_file_is_planted(path))
		return -EACCES;
	fd = hl_sys_open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
	return fd == -ENOENT ? -EAGAIN : fd;
}

void hl_name_lock(const char *record, int patience_ms)
{
	const char *name = hl_path_name(record);
	struct hl_strbuf text = HL_TEXT(path);

	held = -1; /* a forked child has its parent's */
	hl_strbuf_add_bytes(&text, record, (size_t)(name - record));
	hl_strbuf_format(&text, ".heapline-%08x.lock", (uint32_t)hl_hash_string(0, name));
	for (int waited_ms = 0; waited_ms < patience_ms;) {
		int fd = open_lock();

		if (fd < 0 && fd != -EAGAIN)
			return;
		/* The last holder may have removed the file since it was opened. */
		if (fd >= 0 && HL_SYS(SYS_flock, fd, LOCK_EX | LOCK_NB) != -EAGAIN &&
		    hl_file_id_equal(hl_file_id_of(fd), hl_file_id_at(path))) {
			held = fd;
			return;
		}
		if (fd >= 0)
			hl_sys_close(fd);
		int pause_ms = 1 + waited_ms / 64;
		hl_sys_sleep(pause_ms * 1000000L);
		waited_ms += pause_ms;
	}
}

void hl_name_unlock(void)
{
	if (held < 0)
		return;
	hl_sys_unlink(path);
	HL_SYS(SYS_flock, held, LOCK_UN); /* a child that was forked meanwhile has the descriptor too */
	hl_sys_close(held);
	held = -1;
}
