#include "store/message.h"

#include "base/settings.h"
#include "store/destination.h"

#include <errno.h>

static HL_LARGE_BSS char buffer[2 * PATH_MAX];

/* strerror may allocate, and follows the program's locale. */
static const char *const causes[] = {
	[EACCES] = "permission denied",
	[EAGAIN] = "too many processes",
	[EBADF] = "the program closed or redirected it",
	[EBADMSG] = "it was truncated or overwritten",
	[EBUSY] = "the file is a mount point",
	[EDEADLK] = "the program ended inside a signal handler",
	[EDQUOT] = "disk quota exceeded",
	[EEXIST] = "another file has that name",
	[EFBIG] = "file size limit reached",
	[EIO] = "input/output error",
	[EISDIR] = "it is a folder",
	[ELOOP] = "too many symbolic links",
	[EMFILE] = "no free descriptor",
	[ENAMETOOLONG] = "the name is too long",
	[ENFILE] = "no free descriptor",
	[ENOENT] = "no such file or folder",
	[ENOMEM] = "out of memory",
	[ENOSPC] = "no space left on device",
	[ENOTDIR] = "a part of the path is no folder",
	[ENXIO] = "nobody reads the pipe",
	[EPERM] = "operation not permitted",
	[EPIPE] = "nobody reads the pipe",
	[EROFS] = "read-only file system",
	[EXDEV] = "the program can no longer reach that folder",
	[ESTALE] = "another run has taken the name",
};

void hl_message_add_cause(struct hl_strbuf *text, int error)
{
	if ((size_t)-error < sizeof causes / sizeof *causes && causes[-error])
		hl_strbuf_format(text, ": %s", causes[-error]);
	else
		hl_strbuf_format(text, ": error %d", -error);
}

void hl_message_add_path(struct hl_strbuf *text, const char *path)
{
	hl_strbuf_add_shell_word(text,
	                         hl_run_env_relative(&hl_destination.run, path, HL_SETTING(INFO_HIDDEN)));
}

struct hl_strbuf hl_message_begin_bare(void)
{
	return hl_strbuf_in(buffer, sizeof buffer - 1); /* with room for the line break */
}

struct hl_strbuf hl_message_begin(void)
{
	struct hl_strbuf text = hl_message_begin_bare();

	hl_strbuf_add(&text, "heapline: ");
	if (!hl_destination.is_root) {
		hl_strbuf_add_shell_word(&text, hl_destination.self.program);
		hl_strbuf_format(&text, " (pid %d", hl_destination.self.pid);
		if (hl_destination.self.job.rank >= 0)
			hl_strbuf_format(&text, ", rank %d", hl_destination.self.job.rank);
		hl_strbuf_add(&text, "): ");
	}
	return text;
}

void hl_message_end(struct hl_strbuf *text)
{
	if (text->data[text->length - 1] != '\n')
		text->data[text->length++] = '\n';
	if (HL_SETTING(OUTPUT_VERBOSITY) != HL_SILENT)
		hl_saved_fd_write(&hl_stderr, text);
}

void hl_message_failure(const char *before, const char *path, int error, const char *after)
{
	struct hl_strbuf text = hl_message_begin();

	hl_strbuf_add(&text, before);
	hl_message_add_path(&text, path);
	hl_message_add_cause(&text, error);
	hl_strbuf_add(&text, after);
	hl_message_end(&text);
}

void hl_message(const char *sentence)
{
	struct hl_strbuf text = hl_message_begin();

	hl_strbuf_add(&text, sentence);
	hl_message_end(&text);
}

void hl_say_not_written(const char *path, int error)
{
	hl_message_failure("cannot write ", path, error, "");
}

void hl_say_notice(void)
{
	const char *sentence = __atomic_exchange_n(&hl_notice, NULL, __ATOMIC_RELAXED);
	char line[200];
	struct hl_strbuf text = HL_TEXT(line);

	/* A build has thousands of descendants, which would all say the same. */
	if (!sentence || HL_SETTING(OUTPUT_VERBOSITY) < (hl_destination.is_root ? HL_NORMAL : HL_VERBOSE))
		return;
	hl_strbuf_add(&text, "heapline: ");
	if (!hl_destination.is_root)
		hl_strbuf_format(&text, "pid %d: ", hl_destination.self.pid);
	hl_strbuf_format(&text, "%s\n", sentence);
	hl_saved_fd_write(&hl_stderr, &text);
}
