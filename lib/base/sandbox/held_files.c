#include "base/sandbox/held_files.h"

#include "base/descriptors.h"
#include "base/probe.h"
#include "common/sys/compiler.h"
#include "common/sys/file_id.h"

#include <string.h>
#include <sys/mman.h>

static struct held_file {
	int fd; /* 0 for none */
	bool has_faulted;
	struct hl_file_id id;
	char *mapping;
	size_t mapped_size;
} files[HL_HELD_COUNT];

/* Scripts choose small or round numbers for their redirections, and bash undoes a redirection onto a number
 * that is open and closes on exec. FAR_DESCRIPTOR is neither small nor round, and is within the usual limit
 * of 1024. */
enum { FAR_DESCRIPTOR = 937 };
static bool goes_far;

void hl_held_go_far(void)
{
	HL_STORE(goes_far, true);
}

static int copy_high(int fd)
{
	long copy = HL_LOAD(goes_far) ? HL_SYS(SYS_fcntl, fd, F_DUPFD_CLOEXEC, FAR_DESCRIPTOR) : -1;

	return (int)(copy >= 0 ? copy : HL_SYS(SYS_fcntl, fd, F_DUPFD_CLOEXEC, HL_HIGH_DESCRIPTOR));
}

int hl_held_keep(enum hl_held file, int fd)
{
	if (fd < 0)
		return fd;
	int copy = copy_high(fd);
	hl_sys_close(fd);
	if (copy < 0)
		return copy;
	files[file].id = hl_file_id_of(copy);
	HL_PUBLISH(files[file].fd, copy);
	return copy;
}

static bool replace_by_memory(const struct held_file *held)
{
	return HL_SYS(SYS_mmap, held->mapping, held->mapped_size, PROT_READ | PROT_WRITE,
	              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) >= 0;
}

void hl_held_release(enum hl_held file)
{
	struct held_file *held = &files[file];
	int fd = hl_held_descriptor(file);

	if (held->fd)
		HL_STORE(held->fd, 0);
	if (fd >= 0)
		hl_sys_close(fd);
	if (held->mapped_size) {
		/* A signal handler may have forked in the middle of a write, which the child will finish. */
		replace_by_memory(held);
		held->mapped_size = 0;
		held->has_faulted = false;
	}
}

int hl_held_descriptor(enum hl_held file)
{
	int fd = HL_ACQUIRE(files[file].fd);

	return fd && hl_file_id_equal(hl_file_id_of(fd), files[file].id) ? fd : -EBADF;
}

bool hl_held_is_writable(enum hl_held file)
{
	return files[file].mapped_size || hl_held_descriptor(file) >= 0;
}

int hl_held_map(enum hl_held file, size_t size)
{
	int fd = hl_held_descriptor(file), result = fd < 0 ? fd : hl_sys_reserve(fd, 0, size);

	/* Some network file systems cannot reserve. */
	if (result == -EOPNOTSUPP)
		result = hl_sys_write_at(fd, size - 1, "", 1);
	if (result < 0)
		return result;
	long address = HL_SYS(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (address < 0)
		return (int)address;
	files[file].mapping = (char *)address;
	files[file].mapped_size = size;
	return 0;
}

size_t hl_held_mapped_size(enum hl_held file)
{
	return files[file].mapped_size;
}

int hl_held_write(enum hl_held file, uint64_t offset, const void *bytes, size_t count)
{
	const struct held_file *held = &files[file];

	if (!held->mapped_size)
		return hl_sys_write_at(hl_held_descriptor(file), offset, bytes, count);
	if (offset + count > held->mapped_size)
		return -EFBIG;
	/* A store to a truncated file raises SIGBUS, and a filter may forbid what the handler needs. */
	if (hl_probe_is_possible() && !hl_probe_readable((uintptr_t)held->mapping + offset + count - 1, 1))
		return -EIO;
	memcpy(held->mapping + offset, bytes, count);
	HL_KEEP_ORDER();
	return HL_LOAD(held->has_faulted) ? -EIO : 0;
}

bool hl_held_repair(const void *address)
{
	for (struct held_file *held = files; held < files + HL_HELD_COUNT; held++) {
		if ((uintptr_t)address - (uintptr_t)held->mapping < held->mapped_size) {
			HL_STORE(held->has_faulted, true);
			return replace_by_memory(held);
		}
	}
	return false;
}

int hl_held_find(unsigned first, unsigned last)
{
	int lowest = -1;

	for (int file = 0; file < HL_HELD_COUNT; file++) {
		unsigned fd = (unsigned)HL_LOAD(files[file].fd);
		if (fd && fd >= first && fd <= last && fd < (unsigned)lowest && hl_held_descriptor(file) >= 0)
			lowest = (int)fd;
	}
	return lowest;
}

void hl_held_vacate(int fd)
{
	for (int file = 0; file < HL_HELD_COUNT; file++) {
		if (HL_LOAD(files[file].fd) == fd) {
			int copy = copy_high(fd);
			HL_PUBLISH(files[file].fd, HL_MAX(copy, 0));
		}
	}
}
