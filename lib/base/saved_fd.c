#include "base/saved_fd.h"

#include "base/descriptors.h"
#include "common/sys/sys.h"

static bool leads_to_file(const struct hl_saved_fd *outlet, int fd)
{
	return hl_file_id_equal(hl_file_id_of(fd), outlet->file);
}

void hl_saved_fd_hold(struct hl_saved_fd *outlet)
{
	static const int floors[] = { HL_HIGH_DESCRIPTOR, 3 };

	if (outlet->copy || !leads_to_file(outlet, outlet->fd))
		return;
	for (size_t i = 0; i < sizeof floors / sizeof *floors && !outlet->copy; i++) {
		long copy = HL_SYS(SYS_fcntl, outlet->fd, F_DUPFD_CLOEXEC, floors[i]);
		outlet->copy = copy > 0 ? (int)copy : 0;
	}
}

void hl_saved_fd_release(struct hl_saved_fd *outlet)
{
	if (outlet->copy && leads_to_file(outlet, outlet->copy))
		hl_sys_close(outlet->copy);
	outlet->copy = 0;
}

/* Only for the one text: a copy that stayed would keep a pipe open. */
static int write_to_borrowed(const struct hl_saved_fd *outlet, const struct hl_strbuf *text)
{
	int fd = hl_descriptors_borrow(outlet->fd);
	int result = leads_to_file(outlet, fd) ? hl_sys_write_all(fd, text->data, text->length) : -EBADF;

	hl_sys_close(fd);
	return result;
}

int hl_saved_fd_write(const struct hl_saved_fd *outlet, const struct hl_strbuf *text)
{
	if (hl_descriptors_are_detached())
		return write_to_borrowed(outlet, text);
	if (leads_to_file(outlet, outlet->fd))
		return hl_sys_write_all(outlet->fd, text->data, text->length);
	if (outlet->copy && leads_to_file(outlet, outlet->copy))
		return hl_sys_write_all(outlet->copy, text->data, text->length);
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
