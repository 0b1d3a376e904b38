#include "base/saved_fd.h"

#include "base/descriptors.h"
#include "common/sys/sys.h"

static bool leads_to_file(const struct hl_saved_fd *saved, int fd)
{
	return hl_file_id_equal(hl_file_id_of(fd), saved->file);
}

void hl_saved_fd_hold(struct hl_saved_fd *saved)
{
	static const int lowest[] = { HL_HIGH_DESCRIPTOR, 3 };

	if (saved->copy || !leads_to_file(saved, saved->fd))
		return;
	for (size_t i = 0; i < sizeof lowest / sizeof *lowest && !saved->copy; i++) {
		long copy = HL_SYS(SYS_fcntl, saved->fd, F_DUPFD_CLOEXEC, lowest[i]);
		saved->copy = copy > 0 ? (int)copy : 0;
	}
}

void hl_saved_fd_release(struct hl_saved_fd *saved)
{
	if (saved->copy && leads_to_file(saved, saved->copy))
		hl_sys_close(saved->copy);
	saved->copy = 0;
}

/* Borrows the descriptor for one write only: a copy that stayed would keep a pipe open. */
static int write_to_borrowed(const struct hl_saved_fd *saved, const struct hl_strbuf *text)
{
	int fd = hl_descriptors_borrow(saved->fd);
	int result = leads_to_file(saved, fd) ? hl_sys_write_all(fd, text->data, text->length) : -EBADF;

	hl_sys_close(fd);
	return result;
}

int hl_saved_fd_write(const struct hl_saved_fd *saved, const struct hl_strbuf *text)
{
	if (hl_descriptors_are_detached())
		return write_to_borrowed(saved, text);
	if (leads_to_file(saved, saved->fd))
		return hl_sys_write_all(saved->fd, text->data, text->length);
	if (saved->copy && leads_to_file(saved, saved->copy))
		return hl_sys_write_all(saved->copy, text->data, text->length);
	return -EBADF;
}

int hl_descriptor_move_high(int fd)
{
	int high = fd < 0 ? fd : (int)HL_SYS(SYS_fcntl, fd, F_DUPFD_CLOEXEC, HL_HIGH_DESCRIPTOR);

	if (high < 0)
		return fd;
	hl_sys_close(fd);
	return high;
}
