#include "report/util/output.h"

#include "report/util/path.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The temporary file, which must not outlive an interrupted report. */
static const char *volatile unfinished;

static void remove_unfinished(void)
{
	if (unfinished)
		unlink(unfinished);
}

static void remove_and_die(int number)
{
	remove_unfinished();
	signal(number, SIG_DFL);
	raise(number);
}

static void remove_on_exit(const char *temporary)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGTERM, SIGXFSZ };

	unfinished = temporary;
	atexit(remove_unfinished);
	for (size_t i = 0; i < HL_COUNT_OF(fatal); i++)
		if (signal(fatal[i], remove_and_die) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
}

static void release(struct hl_output *output)
{
	remove_unfinished();
	unfinished = NULL;
	free(output->target);
	free(output->temporary);
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static FILE *open_temporary(struct hl_output *output, mode_t mode)
{
	output->target = hl_path_follow(output->path);
	char *folder = hl_path_folder(output->target);
	output->temporary = hl_path_join(folder, ".heapline-report.XXXXXX");
	free(folder);

	int fd = mkostemp(output->temporary, O_CLOEXEC);
	if (fd < 0)
		return NULL;
	remove_on_exit(output->temporary);
	fchmod(fd, mode); /* some file systems have no modes */
	FILE *stream = fdopen(fd, "w");
	if (!stream)
		hl_out_of_memory();
	return stream;
}

static bool is_standard_output(const struct stat *file)
{
	struct stat out;

	return fstat(STDOUT_FILENO, &out) == 0 && out.st_dev == file->st_dev && out.st_ino == file->st_ino;
}

static bool names_descriptor(const char *path)
{
	return hl_starts_with(path, "/dev/fd/") || hl_starts_with(path, "/proc/") ||
	       strcmp(path, "/dev/stderr") == 0;
}

int hl_output_open(struct hl_output *output, const char *path, struct hl_error *error)
{
	struct stat status;
	bool exists = stat(path, &status) == 0, has_link_loop = !exists && errno == ELOOP;

	*output = (struct hl_output){ .path = path };
	if (strcmp(path, "-") == 0 || (exists && is_standard_output(&status))) {
		output->path = "standard output";
		output->stream = stdout;
	} else if (exists && (!S_ISREG(status.st_mode) || names_descriptor(path))) {
		output->stream = fopen(path, "ae");
	} else if (!has_link_loop) {
		output->stream = open_temporary(output, exists ? status.st_mode & 0777 : default_mode());
	}
	if (output->stream)
		return 0;
	int result = hl_fail_errno(error, "write", path);
	release(output);
	return result;
}

int hl_output_close(struct hl_output *output, struct hl_error *error)
{
	int result = 0;

	if (fflush(output->stream) != 0 || ferror(output->stream))
		result = hl_fail_errno(error, "write", output->path);
	if (output->stream != stdout && fclose(output->stream) != 0 && result == 0)
		result = hl_fail_errno(error, "write", output->path);
	if (output->temporary && result == 0) {
		if (rename(output->temporary, output->target) == 0)
			unfinished = NULL;
		else
			result = hl_fail_errno(error, "replace", output->path);
	}
	release(output);
	return result;
}

void hl_output_discard(struct hl_output *output)
{
	if (output->stream != stdout)
		fclose(output->stream);
	release(output);
}
