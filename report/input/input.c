#include "report/input/input.h"

#include "common/format/trace.h"
#include "report/formats/hlprof/profile.h"
#include "report/formats/import.h"
#include "report/formats/pack/read.h"
#include "report/input/pair.h"
#include "report/util/path.h"

#include <string.h>
#include <unistd.h>

static bool is_recording_of_another_tool(const struct hl_input_file *file, int fd)
{
	struct hl_stream stream = hl_stream_open(file->path, fd, file->content, file->size);
	const struct hl_importer *importer;
	struct hl_error ignored;

	hl_import_recognise(&stream, &importer, &ignored);
	hl_stream_close(&stream);
	return importer && !importer->is_also_written;
}

bool hl_input_is_known(const char *path)
{
	struct hl_input_file file = { .path = path };
	struct hl_error ignored;
	bool is_regular = stat(path, &file.status) == 0 && S_ISREG(file.status.st_mode);
	int fd = is_regular ? hl_input_open(&file, &ignored) : -1;

	if (fd < 0)
		return false;
	bool is_known = hl_record_recognise(file.content, file.size) ||
	                hl_profile_recognise(file.content, file.size) ||
	                hl_pack_recognise(file.content, file.size) ||
	                strncmp(file.content, HL_TRACE_MAGIC, HL_TRACE_MAGIC_SIZE) == 0 ||
	                is_recording_of_another_tool(&file, fd);
	close(fd);
	return is_known;
}

bool hl_input_is_pack(const char *path)
{
	struct hl_input_file file = { .path = path };

	return hl_input_read_regular(&file) && hl_pack_recognise(file.content, file.size);
}

static enum hl_input_result read_pack(struct hl_run *run, struct hl_input_file *file, int fd,
                                      struct hl_error *error)
{
	struct hl_bytes start = { .items = (uint8_t *)file->content, .count = file->size };

	if (file->source != HL_INPUT_NAMED)
		return HL_INPUT_PACK;
	if (!hl_run_add_input(run, file->target))
		return HL_INPUT_SEEN;
	return hl_pack_read(run, file->path, fd, &start, error) < 0 ? HL_INPUT_INVALID : HL_INPUT_PACK;
}

static enum hl_input_result read_import(struct hl_run *run, const struct hl_input_file *file, int fd,
                                        struct hl_process *process, struct hl_error *error)
{
	struct hl_stream stream = hl_stream_open(file->path, fd, file->content, file->size);
	const struct hl_importer *importer;
	enum hl_input_result result = HL_INPUT_INVALID;

	if (hl_import_recognise(&stream, &importer, error) == 0) {
		if (!importer && stream.is_cut && !stream.size)
			hl_error_set(error, "%s is cut before any of it can be decompressed", file->path);
		else if (!importer)
			result = HL_INPUT_FOREIGN;
		else if (!hl_run_add_input(run, file->target))
			result = HL_INPUT_SEEN;
		else if (hl_import_read(run, importer, &stream, process, error) == 0)
			result = HL_INPUT_READ;
	}
	hl_stream_close(&stream);
	return result;
}

/* For a file that is not empty. */
static enum hl_input_result read_by_format(struct hl_run *run, struct hl_input_file *file, int fd,
                                           struct hl_process *process, struct hl_error *error)
{
	if (hl_pack_recognise(file->content, file->size))
		return read_pack(run, file, fd, error);
	bool is_record = hl_record_recognise(file->content, file->size);
	if (is_record || hl_profile_recognise(file->content, file->size)) {
		if (!hl_run_add_input(run, file->target))
			return HL_INPUT_SEEN;
		int result = is_record ? hl_pair_from_record(run, file, process, error)
		                       : hl_pair_from_profile(run, file, process, error);
		return result == 0 || hl_pair_despite_record(run, file, process, error) ? HL_INPUT_READ
		                                                                        : HL_INPUT_INVALID;
	}
	enum hl_input_result imported = file->source == HL_INPUT_NAMED
	                                        ? read_import(run, file, fd, process, error)
	                                        : HL_INPUT_FOREIGN;
	if (imported != HL_INPUT_FOREIGN)
		return imported;
	hl_error_set(error,
	             "%s is not a heapline record or profile, nor a pack, nor the data of heaptrack or "
	             "malloc-tag: a record starts with \"%s%d\"",
	             file->path, HL_RECORD_MAGIC, HL_RECORD_VERSION);
	return hl_pair_despite_record(run, file, process, error) ? HL_INPUT_READ : HL_INPUT_FOREIGN;
}

enum hl_input_result hl_input_read(struct hl_run *run, const char *path, enum hl_input_source source,
                                   struct hl_process *process, struct hl_error *error)
{
	struct hl_input_file file; /* large, so not cleared for each of many files */
	char *target = source == HL_INPUT_AMONG_RECORDS ? hl_copy(path) : hl_path_follow(path);
	enum hl_input_result result = HL_INPUT_INVALID;

	file.path = path;
	file.target = target;
	file.source = source;
	file.status = (struct stat){ 0 };
	*process = (struct hl_process){ 0 };
	int fd = hl_input_open(&file, error);
	if (fd >= 0 && !file.size)
		hl_error_set(error, "%s is empty", path);
	if (fd >= 0 && file.size)
		result = read_by_format(run, &file, fd, process, error);
	else if (fd >= 0 || fd == -ENOENT)
		result = hl_pair_without_record(run, &file, process, error);
	if (fd >= 0)
		close(fd);
	free(target);
	return result;
}
