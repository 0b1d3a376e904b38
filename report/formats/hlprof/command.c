/* command.c: the command line of a profile's process. A profile without a command chunk may have the
 * arguments among its strings, with their secrets unmasked. */
#include "common/run/secrets.h"
#include "common/sys/sys.h"
#include "report/formats/hlprof/copy.h"
#include "report/formats/hlprof/reader.h"

#include <stdio.h>
#include <string.h>

enum { SIZE_LIMIT = 65536, ATTEMPTS = 5 };

struct command {
	char arguments[SIZE_LIMIT];
	size_t size, capacity; /* the capacity is that of the profile's entry, or 0 */
	uint32_t flags;
};

static const struct hl_chunk_location *find_chunk(const struct hl_chunk_file *file)
{
	for (size_t i = 0; i < file->chunks.count; i++)
		if (file->chunks.items[i].type == HL_CHUNK_COMMAND)
			return &file->chunks.items[i];
	return NULL;
}

static bool read_entry(const struct hl_chunk_file *file, const struct hl_chunk_location *location,
                       struct command *command)
{
	uint64_t offset = location->offset + sizeof(struct hl_chunk);
	struct hl_command_entry entry;
	struct hl_chunk chunk;

	if (hl_chunks_read_header(file, location, &chunk) < 0 || chunk.entry_size != 1 ||
	    chunk.count <= sizeof entry || chunk.count > SIZE_LIMIT ||
	    hl_chunks_copy(file, offset, &entry, sizeof entry) < 0)
		return false;
	command->capacity = chunk.count - sizeof entry;
	if (!entry.size || entry.size > command->capacity ||
	    hl_chunks_copy(file, offset + sizeof entry, command->arguments, entry.size) < 0 ||
	    command->arguments[entry.size - 1] ||
	    entry.checksum != hl_command_checksum(command->arguments, entry.size, entry.flags))
		return false;
	command->size = entry.size;
	command->flags = entry.flags;
	return true;
}

/* The library sees a new title only when the program allocates, and a server's worker may set one and then
 * wait. Arguments are not taken from /proc: only the library can tell where strtok has cut one. */
static void take_current_title(struct command *command, int pid)
{
	char path[32], now[SIZE_LIMIT];

	snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
	hl_sys_read_file(path, now, command->capacity);
	size_t length = strlen(now);
	while (length && now[length - 1] == ' ')
		now[--length] = '\0';
	/* A title that lacks its NUL goes on with a variable of the environment. */
	if (strchr(now, ' ') && !strchr(now, '=') && !hl_starts_with(command->arguments, now)) {
		memcpy(command->arguments, now, command->size = length + 1);
		command->flags = HL_COMMAND_TITLE;
	}
}

static void read_chunk(const struct hl_chunk_file *file, const struct hl_chunk_location *location,
                       bool is_running, struct command *command)
{
	for (int attempt = 0; attempt < ATTEMPTS && !read_entry(file, location, command); attempt++)
		continue;
	if (is_running && command->capacity)
		take_current_title(command, file->header.pid);
	command->size = hl_mask_arguments(command->arguments, command->size);
}

static void read_strings(struct hl_profile_reader *reader, struct command *command)
{
	const struct hl_profile_header *header = &reader->cells[HL_SPACE_HEAP].header;

	command->flags = header->flags & HL_FLAG_ARGUMENTS_CUT ? HL_COMMAND_CUT : 0;
	for (uint32_t i = 0; header->arguments && i < header->argument_count && !reader->bad_string; i++) {
		if (command->size == SIZE_LIMIT) {
			command->flags = HL_COMMAND_CUT;
			break;
		}
		struct hl_strbuf text =
			hl_strbuf_in(command->arguments + command->size, SIZE_LIMIT - command->size);
		hl_strbuf_add(&text, hl_profile_string(reader, header->arguments + (uint32_t)command->size));
		command->size += text.length + 1;
		command->flags |= text.cut ? HL_COMMAND_CUT : 0;
	}
	command->size = hl_mask_arguments(command->arguments, command->size);
}

static char *format(const struct command *command)
{
	char buffer[SIZE_LIMIT];
	struct hl_strbuf text = HL_TEXT(buffer);

	if (command->flags & HL_COMMAND_TITLE)
		return *command->arguments ? hl_copy(command->arguments) : NULL;
	for (size_t at = 0; at < command->size && !text.cut; at += strlen(command->arguments + at) + 1) {
		hl_strbuf_add(&text, at ? " " : "");
		hl_strbuf_add_shell_word(&text, command->arguments + at);
	}
	if (!text.length)
		return NULL;
	return hl_format("%s%s", buffer, text.cut || command->flags & HL_COMMAND_CUT ? " ..." : "");
}

char *hl_command_line_read(struct hl_profile_reader *reader, enum hl_exit_state exit_state)
{
	const struct hl_chunk_location *location = find_chunk(&reader->file);
	struct command *command = hl_alloc(1, sizeof *command);

	if (location)
		read_chunk(&reader->file, location, exit_state == HL_EXIT_RUNNING && !reader->file.image,
		           command);
	else
		read_strings(reader, command);
	char *text = format(command);
	free(command);
	return text;
}

static void clean_chunk(const struct hl_chunk_file *file, const struct hl_chunk_location *location,
                        bool is_running)
{
	struct command *command = hl_alloc(1, sizeof *command);
	uint8_t *bytes = file->image->items + location->offset + sizeof(struct hl_chunk);

	read_chunk(file, location, is_running, command);
	struct hl_command_entry entry = { hl_command_checksum(command->arguments, command->size,
		                                              command->flags),
		                          (uint32_t)command->size, command->flags };
	memset(bytes, 0, location->size - sizeof(struct hl_chunk));
	if (command->capacity)
		memcpy(mempcpy(bytes, &entry, sizeof entry), command->arguments, command->size);
	free(command);
}

/* The arguments lie in one chunk. Masking shortens them, and the strings after them do not move. */
static void clean_strings(const struct hl_chunk_file *file, const struct hl_chunk_location *location)
{
	struct hl_chunk chunk;

	if (hl_chunks_read_header(file, location, &chunk) < 0 || chunk.entry_size != 1 ||
	    file->header.arguments - chunk.first_id >= chunk.count)
		return;
	char *strings = (char *)file->image->items + location->offset + sizeof chunk;
	char *start = strings + (file->header.arguments - chunk.first_id), *end = start;
	for (uint32_t i = 0; i < file->header.argument_count && end < start + SIZE_LIMIT; i++) {
		char *nul = memchr(end, '\0', (size_t)(strings + chunk.count - end));
		if (!nul)
			break;
		end = nul + 1;
	}
	hl_mask_arguments(start, (size_t)(end - start));
}

void hl_command_line_clean(struct hl_bytes *image, bool is_running)
{
	struct hl_chunk_file file;
	struct hl_error ignored;

	if (hl_chunks_open(&file, "", image, &ignored) == 0 && hl_chunks_refresh(&file) == 0) {
		for (size_t i = 0; i < file.chunks.count; i++) {
			if (file.chunks.items[i].type == HL_CHUNK_COMMAND)
				clean_chunk(&file, &file.chunks.items[i], is_running);
			else if (file.chunks.items[i].type == HL_CHUNK_STRINGS && file.header.arguments)
				clean_strings(&file, &file.chunks.items[i]);
		}
	}
	hl_chunks_close(&file);
}
