/* secrets.h: masks what is plainly a password or a token. docs/reference/privacy.md lists what counts as one.
 *
 * A secret is replaced by three stars, or fewer if it is shorter. So the text is changed in place and never
 * grows, and masking it again changes nothing. No malloc, no locale, little stack. Safe in a signal
 * handler. */
#ifndef HL_COMMON_RUN_SECRETS_H
#define HL_COMMON_RUN_SECRETS_H

#include <stddef.h>

/* The arguments of a command, each of which ends with a NUL. Returns their new size, and zeroes the rest. */
size_t hl_mask_arguments(char *arguments, size_t size);

/* A command whose arguments are joined by blanks, with a shell's quotes or without. */
void hl_mask_command(char *command);

/* A line of source code. There `token=next` is no secret, but each literal in quotes that comes after such a
 * name is one. */
void hl_mask_source(char *line);

#endif
