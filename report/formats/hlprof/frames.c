#include "report/formats/hlprof/frames.h"

#include <string.h>

static int take_modules(const struct hl_chunk_file *file, const struct hl_table *modules,
                        const struct hl_table *strings, struct hl_recording *recording)
{
	const struct hl_module_entry *entry = modules->entries;

	if (modules->count > HL_MODULE_LIMIT)
		return HL_FAIL(file->error, -EFBIG, "%s has more than %d modules, which is the limit",
		               file->path, HL_MODULE_LIMIT);
	for (size_t i = 0; i < modules->count; i++, entry++) {
		const char *path = hl_table_string(strings, entry->path, PATH_MAX);
		const char *build_id = hl_table_string(strings, entry->build_id, PATH_MAX);
		if (!path || !build_id)
			return hl_chunks_damaged(file, "a module's name is missing or too long");
		struct hl_module module = {
			.path = hl_intern(&recording->strings, path),
			.build_id = hl_intern(&recording->strings, build_id),
			.file_size = entry->file_size,
			.file_mtime_ns = entry->file_mtime_ns,
			.start = entry->start,
		};
		HL_PUSH(recording->modules, module);
	}
	return 0;
}

int hl_frames_take(const struct hl_chunk_file *file, struct hl_table *frames, const struct hl_table *modules,
                   const struct hl_table *strings, struct hl_recording *recording)
{
	const struct hl_frame_entry *frame = frames->entries;

	if (!hl_table_is_dense(frames) || !hl_table_is_dense(modules))
		return hl_chunks_damaged(file, "part of a table is missing");
	for (size_t i = 0; i < frames->count; i++, frame++)
		if (frame->kind <= HL_FRAME_INTERRUPTED && frame->module > modules->count)
			return hl_chunks_damaged(file, "a frame is in a module that does not exist");
	recording->frames.items = frames->entries;
	recording->frames.count = recording->frames.capacity = frames->count;
	frames->entries = NULL;
	return take_modules(file, modules, strings, recording);
}

int hl_functions_take(const struct hl_chunk_file *file, const struct hl_table *functions,
                      const struct hl_table *strings, struct hl_recording *recording)
{
	const struct hl_function_entry *entry = functions->entries;
	uint64_t bytes = 0;

	if (!hl_table_is_dense(functions))
		return hl_chunks_damaged(file, "part of a table is missing");
	for (size_t i = 0; i < recording->frames.count; i++) {
		const struct hl_frame_entry *frame = &recording->frames.items[i];
		if (frame->kind == HL_FRAME_PYTHON &&
		    (frame->module > functions->count || frame->address > UINT32_MAX))
			return hl_chunks_damaged(file, "a frame is at a line of Python that does not exist");
	}
	for (size_t i = 0; i < functions->count; i++, entry++) {
		const char *name = hl_table_string(strings, entry->name, HL_PYTHON_NAME_SIZE);
		const char *path = hl_table_string(strings, entry->file, HL_PYTHON_NAME_SIZE);
		if (!name || !path)
			return hl_chunks_damaged(file, "a Python function's name is missing or too long");
		bytes += strlen(name) + strlen(path);
		if (bytes > HL_FUNCTION_BYTES_LIMIT)
			return HL_FAIL(file->error, -EFBIG,
			               "%s has more than 1 GiB of Python's names, which is the limit",
			               file->path);
		HL_PUSH(recording->functions, { hl_intern(&recording->strings, name),
		                                hl_intern(&recording->strings, path), entry->origin });
	}
	return 0;
}

int hl_frames_read(const char *path, struct hl_recording *recording, struct hl_error *error)
{
	struct hl_table frames = { 0 }, modules = { 0 }, strings = { 0 };
	struct hl_chunk_file file;
	int result = hl_chunks_open(&file, path, NULL, error);

	if (result == 0)
		result = hl_chunks_read(&file, HL_CHUNK_FRAMES, sizeof(struct hl_frame_entry), &frames);
	if (result == 0)
		result = hl_chunks_read(&file, HL_CHUNK_MODULES, sizeof(struct hl_module_entry), &modules);
	if (result == 0)
		result = hl_chunks_read(&file, HL_CHUNK_STRINGS, 1, &strings);
	if (result == 0)
		result = hl_frames_take(&file, &frames, &modules, &strings, recording);
	hl_table_free(&frames);
	hl_table_free(&modules);
	hl_table_free(&strings);
	hl_chunks_close(&file);
	return result;
}
