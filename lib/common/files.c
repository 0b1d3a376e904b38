#include "common/files.h"

#include "common/names.h"
#include "common/profile.h"
#include "common/sys.h"
#include "common/trace.h"

#include <string.h>
#include <time.h>

/* The program's umask must not lock heapline out of what it has to open again. */
static void keep_access(const char *path, mode_t needed)
{
	struct stat status;

	if (hl_sys_stat(path, &status) == 0 && (status.st_mode & needed) != needed)
		HL_SYS(SYS_fchmodat, AT_FDCWD, path, (status.st_mode & ALLPERMS) | needed);
}

static int make_procs_folder(char *path)
{
	size_t suffix = strlen(HL_PROCS_SUFFIX);
	char *slash = strrchr(path, '/');

	if (!slash || (size_t)(slash - path) < suffix || memcmp(slash - suffix, HL_PROCS_SUFFIX, suffix) != 0)
		return -ENOENT;
	*slash = '\0';
	long result = HL_SYS(SYS_mkdirat, AT_FDCWD, path, 0777);
	if (result == 0)
		keep_access(path, S_IRWXU);
	*slash = '/';
	return result == -EEXIST ? 0 : (int)result;
}

int hl_file_create(char *path, int access)
{
	enum { ATTEMPTS = 3 }; /* rank 0 may remove the folder while it is still empty */
	int fd = hl_sys_open(path, access | O_CREAT | O_EXCL);

	for (int attempt = 0; fd == -ENOENT && attempt < ATTEMPTS; attempt++) {
		int made = make_procs_folder(path);
		fd = made < 0 ? made : hl_sys_open(path, access | O_CREAT | O_EXCL);
	}
	if (fd >= 0)
		keep_access(path, S_IRUSR | S_IWUSR);
	return fd;
}

void hl_draft_name(struct hl_text *name, const char *path, int pid)
{
	hl_text_format(name, "%s.%08x" HL_DRAFT_SUFFIX, path, (unsigned)pid);
}

int hl_draft_open(struct hl_draft *draft, const char *path)
{
	struct hl_text name = HL_TEXT(draft->path);

	hl_draft_name(&name, path, hl_sys_getpid());
	draft->fd = name.cut ? -ENAMETOOLONG : hl_file_create(draft->path, O_WRONLY);
	if (draft->fd == -EEXIST && hl_sys_unlink(draft->path) == 0)
		draft->fd = hl_file_create(draft->path, O_WRONLY);
	return draft->fd < 0 ? draft->fd : 0;
}

static int exchange(const char *one, const char *other)
{
	enum { EXCHANGE = 2 }; /* older headers lack the name */

	return (int)HL_SYS(SYS_renameat2, AT_FDCWD, one, AT_FDCWD, other, EXCHANGE);
}

static int publish(const char *draft, const char *path, enum hl_publish how)
{
	if (how == HL_ONLY_IF_NEW) {
		int result = (int)HL_SYS(SYS_linkat, AT_FDCWD, draft, AT_FDCWD, path, 0);
		if (result == 0)
			return hl_sys_unlink(draft);
		if (result == -EEXIST || hl_sys_exists(path)) /* some file systems have no links */
			return -EEXIST;
	} else if (exchange(draft, path) == 0) {
		/* When a rename replaces a file, ext4 starts writing to the disk, and that takes long. */
		if (hl_sys_unlink(draft) != -EISDIR)
			return 0;
		exchange(draft, path);
	}
	return hl_sys_rename(draft, path);
}

int hl_draft_close(struct hl_draft *draft, int result, const char *path, enum hl_publish how)
{
	if (draft->fd < 0)
		return draft->fd;
	/* The kernel's own stamp lags by a tick, and on NFS it is the server's. Runs are told apart by it. */
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };
	HL_SYS(SYS_clock_gettime, CLOCK_REALTIME, &times[1]);
	HL_SYS(SYS_utimensat, draft->fd, NULL, times, 0);
	int closed = hl_sys_close(draft->fd); /* on NFS, a full disk shows only here */
	if (result == 0)
		result = closed;
	if (result == 0)
		result = publish(draft->path, path, how);
	if (result < 0)
		hl_sys_unlink(draft->path);
	return result;
}

int hl_file_write(struct hl_draft *draft, const char *path, const struct hl_text *content,
                  enum hl_publish how)
{
	int result = hl_draft_open(draft, path);

	if (result == 0)
		result = hl_sys_write_all(draft->fd, content->data, content->length);
	return hl_draft_close(draft, result, path, how);
}

int hl_record_write(struct hl_draft *draft, const char *path, const struct hl_record *record,
                    enum hl_publish how)
{
	char content[HL_RECORD_MAX_SIZE];
	struct hl_text text = HL_TEXT(content);

	hl_record_format(&text, record);
	return hl_file_write(draft, path, &text, how);
}

static int check_magic(const char *path, const char *magic)
{
	static const char unwritten[HL_PROFILE_MAGIC_SIZE];
	char start[HL_PROFILE_MAGIC_SIZE + 1];
	long length = hl_sys_read_file(path, start, sizeof start);

	if (length < 0)
		return (int)length;
	/* A process that was killed as it began leaves a file with nothing in it yet. */
	if (memcmp(start, magic, (size_t)length) != 0 && memcmp(start, unwritten, (size_t)length) != 0)
		return -EEXIST;
	return 0;
}

int hl_profile_check(const char *path)
{
	int result = check_magic(path, HL_PROFILE_MAGIC);

	return result == -ENOENT ? 0 : result;
}

void hl_trace_file_remove(const char *path)
{
	if (check_magic(path, HL_TRACE_MAGIC) == 0)
		hl_sys_unlink(path);
}

int hl_profile_remove(const char *path)
{
	int result = hl_profile_check(path);

	if (result == 0)
		result = hl_sys_unlink(path);
	return result == -ENOENT ? 0 : result;
}
