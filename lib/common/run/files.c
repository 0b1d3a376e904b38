#include "common/run/files.h"

#include "common/format/profile.h"
#include "common/run/names.h"
#include "common/sys/sys.h"

#include <signal.h>
#include <string.h>
#include <time.h>

static unsigned files_umask = S_IWOTH;

void hl_files_add_umask(unsigned umask)
{
	/* A umask that lets everybody write was not chosen for sharing with a group, so the group may not
	 * write either. */
	files_umask |= (umask & S_IWOTH ? umask : umask | S_IWGRP) & (S_IRWXG | S_IRWXO);
}

unsigned hl_files_umask(void)
{
	return files_umask;
}

unsigned hl_umask_of_file(unsigned mode)
{
	unsigned unreadable = ~mode & (S_IRGRP | S_IROTH);

	return (~mode & (S_IWGRP | S_IWOTH)) | unreadable | unreadable >> 2; /* nor may folders be entered */
}

/* The file was created under the program's current umask, which may have taken more rights than the run's. */
static void set_mode(int fd)
{
	mode_t wanted = DEFFILEMODE & ~files_umask;
	struct stat status;

	if (hl_sys_fstat(fd, &status) == 0 && (status.st_mode & ACCESSPERMS) != wanted)
		HL_SYS(SYS_fchmod, fd, wanted);
}

static int open_new(const char *path, int access)
{
	return (int)HL_SYS(SYS_openat, AT_FDCWD, path, access | O_CREAT | O_EXCL | O_CLOEXEC,
	                   DEFFILEMODE & ~files_umask);
}

bool hl_file_is_planted(const char *path)
{
	static HL_LARGE_BSS char folder[PATH_MAX];
	struct stat file, parent;

	if (HL_SYS(SYS_newfstatat, AT_FDCWD, path, &file, AT_SYMLINK_NOFOLLOW) < 0 || file.st_uid == 0 ||
	    file.st_uid == HL_SYS(SYS_geteuid))
		return false;
	struct hl_strbuf text = HL_TEXT(folder);
	hl_strbuf_add_bytes(&text, path, (size_t)(hl_path_name(path) - path));
	hl_strbuf_add(&text, ".");
	hl_sys_stat(folder, &parent);
	return parent.st_mode & S_ISVTX && parent.st_mode & S_IWOTH && parent.st_uid != file.st_uid;
}

int hl_folder_make(const char *path)
{
	int result = (int)HL_SYS(SYS_mkdirat, AT_FDCWD, path, ACCESSPERMS & ~files_umask);
	struct stat status;

	if (result == -EEXIST)
		return hl_file_is_planted(path) ? -EACCES : 0;
	/* By name, since the program's umask may have left no right to open it. */
	if (result == 0 && hl_sys_stat(path, &status) == 0 &&
	    (status.st_mode & ACCESSPERMS) != (ACCESSPERMS & ~files_umask))
		HL_SYS(SYS_fchmodat, AT_FDCWD, path,
		       (status.st_mode & S_ISGID) | (ACCESSPERMS & ~files_umask));
	return result;
}

static int make_procs_folder(char *path)
{
	size_t suffix = strlen(HL_PROCS_SUFFIX);
	char *slash = strrchr(path, '/');

	if (!slash || (size_t)(slash - path) < suffix || memcmp(slash - suffix, HL_PROCS_SUFFIX, suffix) != 0)
		return -ENOENT;
	*slash = '\0';
	int result = hl_folder_make(path);
	*slash = '/';
	return result;
}

int hl_file_create(char *path, int access)
{
	enum { ATTEMPTS = 3 }; /* rank 0 may remove the folder while it is still empty */
	int fd = open_new(path, access);

	for (int attempt = 0; fd == -ENOENT && attempt < ATTEMPTS; attempt++) {
		int made = make_procs_folder(path);
		fd = made < 0 ? made : open_new(path, access);
	}
	if (fd >= 0)
		set_mode(fd);
	return fd;
}

int hl_file_move(const char *from, char *to)
{
	int result = hl_sys_rename(from, to);

	if (result != -ENOENT || !hl_sys_exists(from))
		return result == -ENOENT ? 0 : result;
	result = make_procs_folder(to);
	result = result < 0 ? result : hl_sys_rename(from, to);
	return result == -ENOENT ? 0 : result;
}

/* The kernel gives no read lease on a file that is open for writing, and a shared mapping keeps it open. */
int hl_file_check_writers(const char *path)
{
	int fd = hl_sys_open(path, O_RDONLY | O_NONBLOCK);

	if (fd < 0)
		return fd;
	/* A writer that opens the file during the lease raises a signal, and the default SIGIO would end the
	 * program. */
	int result = (int)HL_SYS(SYS_fcntl, fd, F_SETSIG, SIGURG);
	if (result == 0)
		result = (int)HL_SYS(SYS_fcntl, fd, F_SETLEASE, F_RDLCK);
	if (result == 0)
		HL_SYS(SYS_fcntl, fd, F_SETLEASE, F_UNLCK);
	hl_sys_close(fd);
	return result;
}

void hl_draft_name(struct hl_strbuf *name, const char *path, int pid)
{
	hl_strbuf_format(name, "%s.%08x" HL_DRAFT_SUFFIX, path, (unsigned)pid);
}

int hl_draft_open(struct hl_draft *draft, const char *path)
{
	struct hl_strbuf name = HL_TEXT(draft->path);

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

/* Sets the modification time, by which runs are told apart. The kernel's own lags by a tick, and on NFS it is
 * the server's. */
static void stamp(int fd)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

	HL_SYS(SYS_clock_gettime, CLOCK_REALTIME, &times[1]);
	HL_SYS(SYS_utimensat, fd, NULL, times, 0);
}

int hl_draft_close(struct hl_draft *draft, int result, const char *path, enum hl_publish how)
{
	if (draft->fd < 0)
		return draft->fd;
	if (result == 0)
		stamp(draft->fd);
	int closed = hl_sys_close(draft->fd); /* on NFS, a full disk shows only here */
	if (result == 0)
		result = closed;
	if (result == 0)
		result = publish(draft->path, path, how);
	if (result < 0)
		hl_sys_unlink(draft->path);
	return result;
}

int hl_file_write(struct hl_draft *draft, const char *path, const struct hl_strbuf *content,
                  enum hl_publish how)
{
	int result = hl_draft_open(draft, path);

	if (result == 0)
		result = hl_sys_write_all(draft->fd, content->data, content->length);
	return hl_draft_close(draft, result, path, how);
}

int hl_record_write(struct hl_draft *draft, const char *path, const struct hl_record *record,
                    const struct hl_record_attributes *attributes, enum hl_publish how)
{
	char content[HL_RECORD_MAX_SIZE];
	struct hl_strbuf text = HL_TEXT(content);

	hl_record_format(&text, record);
	int result = hl_draft_open(draft, path);
	if (result == 0)
		result = hl_sys_write_all(draft->fd, text.data, text.length);
	if (result == 0)
		hl_record_attributes_store(draft->fd, attributes);
	return hl_draft_close(draft, result, path, how);
}

int hl_file_check_magic(const char *path, const char *magic)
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
	int result = hl_file_check_magic(path, HL_PROFILE_MAGIC);

	return result == -ENOENT ? 0 : result;
}

int hl_file_remove(const char *path, const char *magic)
{
	int result = hl_file_check_magic(path, magic);

	if (result == 0)
		result = hl_sys_unlink(path);
	return result == -ENOENT ? 0 : result;
}
