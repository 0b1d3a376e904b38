#include "report/input/file.h"

#include "common/run/names.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int hl_input_open(struct hl_input_file *file, struct hl_error *error)
{
	int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	file->size = 0;
	file->content[0] = '\0';
	if (fd < 0)
		return hl_fail_errno(error, "open", file->path);
	ssize_t count = fstat(fd, &file->status) == 0 ? 1 : -1;
	while (count > 0 && file->size < HL_RECORD_SIZE_LIMIT) {
		count = read(fd, file->content + file->size, HL_RECORD_SIZE_LIMIT - file->size);
		file->size += count > 0 ? (size_t)count : 0;
		if (S_ISREG(file->status.st_mode) && file->size == (size_t)file->status.st_size)
			break; /* spares a system call for each of many records */
	}
	file->content[file->size] = '\0';
	if (count >= 0)
		return fd;
	int result = hl_fail_errno(error, "read", file->path);
	close(fd);
	return result;
}

bool hl_input_read_regular(struct hl_input_file *file)
{
	struct hl_error ignored;

	if (stat(file->path, &file->status) != 0 || !S_ISREG(file->status.st_mode))
		return false;
	int fd = hl_input_open(file, &ignored);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

char *hl_input_beside(const char *path, const char *suffix)
{
	size_t length = strlen(path), size = length + strlen(suffix) + 1;

	if (hl_ends_with(path, HL_PROFILE_SUFFIX))
		return hl_format("%.*s%s", (int)(length - strlen(HL_PROFILE_SUFFIX)), path, suffix);
	struct hl_strbuf name = hl_strbuf_in(hl_alloc(size, 1), size);
	hl_name_beside(&name, path, suffix);
	return name.data;
}
