/* The kernel puts the arguments in a row at the top of the main stack, and the environment right behind them.
 * A title may run on into the environment, so the start of the environment is watched too. */
#include "base/command.h"

#include "base/program.h"
#include "common/run/secrets.h"

#include <string.h>

enum { TITLE_ROOM = 256, COPIES = 3 };

/* Each copy has `size` bytes and a NUL. They lie side by side, so that a short command touches one page. */
static HL_LARGE_BSS char copies[COPIES * (sizeof hl_program.arguments + TITLE_ROOM + 1)];

static struct {
	char *first, *seen, *shown; /* at start, at the last reading, and as it is stored */
	size_t size;
	size_t watched_start, watched_size; /* the part of a copy that hl_program.live_arguments has now */
	struct hl_command_line line;
	bool is_current; /* false in a child that was forked in the middle of a reading */
} command;

static size_t room_in_environment(const char *start)
{
	const char *end = start;

	for (char **entry = hl_program.first_environment; *entry == end && end < start + TITLE_ROOM; entry++)
		end += strnlen(end, TITLE_ROOM) + 1;
	return HL_MIN((size_t)(end - start), TITLE_ROOM);
}

static void make_copies(void)
{
	const char *live = hl_program.live_arguments;
	size_t size = hl_program.arguments_size, live_size = size - hl_program.live_offset;
	size_t room = live && !hl_program.arguments_cut ? room_in_environment(live + live_size) : 0;

	command.size = size + room;
	command.first = memcpy(copies, hl_program.arguments, size);
	if (room)
		memcpy(command.first + size, live + live_size, room);
	command.seen = memcpy(command.first + command.size + 1, command.first, command.size);
	command.shown = command.seen + command.size + 1;
	command.watched_start = hl_program.live_offset;
	command.watched_size = live ? live_size + room - hl_program.arguments_cut : 0;
}

bool hl_command_has_changed(void)
{
	return command.watched_size && memcmp(command.seen + command.watched_start, hl_program.live_arguments,
	                                      command.watched_size) != 0;
}

/* Whether the argument at `offset` is unchanged, but for NULs in place of separators, as strtok leaves them.
 * A NUL in place of a value's first byte counts as a change: programs wipe a password that way. */
static bool is_intact(size_t offset)
{
	const char *first = command.first + offset, *seen = command.seen + offset;

	for (size_t i = 0; first[i]; i++) {
		bool starts_value = i == 0 || first[i - 1] == '=' || (i == 2 && *first == '-');
		if (seen[i] != first[i] && (seen[i] || starts_value || !strchr(",:;=/.|@&+- \t\n", first[i])))
			return false;
	}
	return true;
}

static size_t show_arguments(void)
{
	char *next = command.shown;

	for (size_t at = 0, length; at < hl_program.arguments_size; at += length + 1) {
		length = strlen(command.first + at);
		bool is_same = memcmp(command.first + at, command.seen + at, length) == 0 || is_intact(at);
		const char *argument = (is_same ? command.first : command.seen) + at;
		if (length && !*argument)
			continue;
		next = mempcpy(next, argument, strnlen(argument, length));
		*next++ = '\0';
	}
	return (size_t)(next - command.shown);
}

/* A title that lacks its NUL runs into what is left of the environment, so it ends where the bytes are the
 * original ones again. */
static size_t show_title(void)
{
	enum { TELLING_BYTES = 4 };
	size_t length = strlen(command.seen);

	for (size_t at = hl_program.arguments_size; at < length; at++)
		if (strncmp(command.seen + at, command.first + at, TELLING_BYTES) == 0)
			length = at;
	while (length && command.seen[length - 1] == ' ')
		length--;
	*(char *)mempcpy(command.shown, command.seen, length) = '\0';
	return length + 1;
}

/* Drops the last word of a truncated command: half of a URL or a token would not be recognised as a
 * secret. */
static size_t drop_cut_word(size_t size)
{
	enum { LONGEST_WORD = 256 };
	size_t length = size - 1;

	while (length && size - length < LONGEST_WORD && (unsigned char)command.shown[length - 1] > ' ')
		length--;
	command.shown[length] = '\0';
	return length && !command.shown[length - 1] ? length : length + 1;
}

struct hl_command_line hl_command_read(void)
{
	struct hl_command_line *line = &command.line;

	if (!command.first)
		make_copies();
	if (command.is_current && !hl_command_has_changed())
		return *line;
	HL_STORE(command.is_current, false);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (command.watched_size)
		memcpy(command.seen + command.watched_start, hl_program.live_arguments, command.watched_size);
	line->is_title = !is_intact(0) || command.seen[strlen(command.first)];
	line->is_cut = hl_program.arguments_cut && !line->is_title;
	line->size = line->is_title ? show_title() : show_arguments();
	line->size = hl_mask_arguments(command.shown, line->is_cut ? drop_cut_word(line->size) : line->size);
	line->arguments = command.shown;
	line->capacity = command.size + 1;
	HL_PUBLISH(command.is_current, true);
	return *line;
}
