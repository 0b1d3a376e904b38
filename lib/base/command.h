/* command.h: the program's command line as it is at present, made safe to store.
 *
 * Programs overwrite their arguments to keep a password from ps, or to show a title there. What they wiped is
 * wiped here too, and what is plainly a secret is masked. Reordering argv, as getopt does, changes nothing,
 * and neither does cutting an argument up, as strtok does. Threads: the caller serialises hl_command_read.
 * Signals: safe. */
#ifndef HL_BASE_COMMAND_H
#define HL_BASE_COMMAND_H

#include <stdbool.h>
#include <stddef.h>

struct hl_command_line {
	const char *arguments; /* each ends with a NUL. Valid until the next hl_command_read */
	size_t size;
	size_t capacity; /* an upper bound for all later sizes */
	bool is_title;   /* one text that the program wrote in place of its arguments */
	bool is_cut;
};

/* The first call must come before main. */
struct hl_command_line hl_command_read(void);

/* Whether the program has written to its arguments since the last hl_command_read. Threads: any. */
bool hl_command_has_changed(void);

#endif
