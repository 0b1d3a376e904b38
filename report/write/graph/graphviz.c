#include "report/write/graph/graphviz.h"

#include "common/options/units.h"
#include "report/util/path.h"

#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define NO_DOT "%s needs Graphviz's dot, which is not on PATH: install graphviz, or name a .dot file"

static const struct format {
	const char *extension, *flag; /* `flag` is NULL for DOT text */
} formats[] = { { "dot", NULL },    { "gv", NULL },       { "svg", "-Tsvg" },  { "svgz", "-Tsvgz" },
	        { "png", "-Tpng" }, { "jpeg", "-Tjpeg" }, { "jpg", "-Tjpeg" }, { "gif", "-Tgif" },
	        { "pdf", "-Tpdf" }, { "bmp", "-Tbmp" } };

/* A name without an extension, such as that of a stream, gets text. */
static const struct format *format_of(const char *path)
{
	const char *dot = strrchr(hl_path_name(path), '.');

	for (size_t i = 0; dot && i < HL_COUNT_OF(formats); i++)
		if (hl_same_word(dot + 1, formats[i].extension))
			return &formats[i];
	return dot ? NULL : formats;
}

/* Refuses a name such as x.png, which the graphs take and the flame graph does not. */
int hl_check_svg(const struct hl_export *file)
{
	const struct format *format = format_of(file->path);

	if (format && format->flag && strcmp(format->extension, "svg") != 0)
		return HL_FAIL(file->error, -EINVAL, "%s: --svg writes only SVG", file->path);
	return 0;
}

/* Returns dot's wait status, or a negative errno. The descriptors become its stdin, stdout and stderr. */
static int run_dot(const char *flag, const int descriptors[3])
{
	char *const arguments[] = { "dot", (char *)flag, NULL };
	posix_spawn_file_actions_t actions;
	int status = 0;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < 3; i++)
		posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
	int result = posix_spawnp(&pid, "dot", &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	while (result == 0 && waitpid(pid, &status, 0) < 0)
		result = errno == EINTR ? 0 : errno;
	return result ? -result : status;
}

static FILE *scratch_file(void)
{
	FILE *file = fdopen(memfd_create("heapline-report", MFD_CLOEXEC), "w+");

	if (!file)
		hl_out_of_memory();
	return file;
}

int hl_check_graphviz(const struct hl_export *file)
{
	const struct format *format = format_of(file->path);

	if (!format)
		return HL_FAIL(file->error, -EINVAL,
		               "%s: a graph's name must end in .dot, .gv, .svg, .svgz, .png, .jpeg, .jpg, "
		               ".gif, .bmp or .pdf",
		               file->path);
	if (!format->flag)
		return 0;
	FILE *scratch = scratch_file();
	int status = run_dot("-V", (const int[]){ fileno(scratch), fileno(scratch), fileno(scratch) });
	fclose(scratch);
	return status < 0 ? HL_FAIL(file->error, status, NO_DOT, file->path) : 0;
}

static int fail_with(FILE *messages, int status, const struct hl_export *file)
{
	char line[400] = "";

	rewind(messages);
	if (status < 0)
		snprintf(line, sizeof line, "%s", strerror(-status));
	else if (!fgets(line, sizeof line, messages))
		snprintf(line, sizeof line, "it ended with wait status %d", status);
	line[strcspn(line, "\n")] = '\0';
	return HL_FAIL(file->error, -EIO, "dot could not draw %s: %s", file->path, line);
}

/* dot does not always notice a full disk, so its picture is copied from memory. */
static void copy(FILE *from, FILE *to)
{
	char bytes[BUFSIZ];

	rewind(from);
	for (size_t count; (count = fread(bytes, 1, sizeof bytes, from));)
		fwrite(bytes, 1, count, to);
}

int hl_graphviz_write(const struct hl_export *file, void (*write_dot)(const struct hl_export *file))
{
	const char *flag = format_of(file->path)->flag;
	struct hl_export text = *file;

	if (!flag) {
		write_dot(file);
		return 0;
	}
	FILE *picture = scratch_file(), *messages = scratch_file();
	text.out = scratch_file();
	write_dot(&text);
	if (fflush(text.out) != 0)
		hl_out_of_memory();
	lseek(fileno(text.out), 0, SEEK_SET);

	int status = run_dot(flag, (const int[]){ fileno(text.out), fileno(picture), fileno(messages) });
	int result = status == 0 ? 0 : fail_with(messages, status, file);
	if (result == 0)
		copy(picture, file->out);
	fclose(messages);
	fclose(picture);
	fclose(text.out);
	return result;
}
