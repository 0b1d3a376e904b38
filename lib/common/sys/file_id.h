/* file_id.h: tells whether two descriptors or names lead to the same file. No malloc. */
#ifndef HL_COMMON_SYS_FILE_ID_H
#define HL_COMMON_SYS_FILE_ID_H

#include "common/sys/sys.h"

struct hl_file_id {
	uint64_t device, inode; /* both 0 for none */
};

static inline struct hl_file_id hl_file_id_in(const struct stat *status)
{
	return (struct hl_file_id){ status->st_dev, status->st_ino };
}

static inline struct hl_file_id hl_file_id_of(int fd)
{
	struct stat status;

	hl_sys_fstat(fd, &status);
	return hl_file_id_in(&status);
}

static inline struct hl_file_id hl_file_id_at(const char *path)
{
	struct stat status;

	hl_sys_stat(path, &status);
	return hl_file_id_in(&status);
}

/* False if either is "none". */
static inline bool hl_file_id_equal(struct hl_file_id a, struct hl_file_id b)
{
	return a.device == b.device && a.inode == b.inode && (a.device || a.inode);
}

/* Opens `path` for reading and writing if it still leads to `file`. -ESTALE if it leads to another. */
static inline int hl_file_reopen(const char *path, struct hl_file_id file)
{
	int fd = hl_sys_open(path, O_RDWR | O_NONBLOCK);

	if (fd < 0 || hl_file_id_equal(hl_file_id_of(fd), file))
		return fd;
	hl_sys_close(fd);
	return -ESTALE;
}

#endif
