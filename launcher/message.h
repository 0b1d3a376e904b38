/* message.h: what the launcher says on stderr, and how it exits. A message is one line, whatever the names in
 * it hold, and a closed or broken stderr does not end the launcher. */
#ifndef HL_LAUNCHER_MESSAGE_H
#define HL_LAUNCHER_MESSAGE_H

/* The exit statuses that env, nice and timeout use. */
enum { HL_EXIT_FAILED = 125, HL_EXIT_CANNOT_RUN = 126, HL_EXIT_NOT_FOUND = 127 };

__attribute__((format(printf, 1, 2))) void hl_say(const char *format, ...);
__attribute__((format(printf, 2, 3), noreturn)) void hl_die(int status, const char *format, ...);

/* Ends the launcher once it has printed what was asked for. */
__attribute__((noreturn)) void hl_exit_after_printing(void);

/* Returns `pointer`, or exits if it is NULL for lack of memory. */
__attribute__((returns_nonnull)) void *hl_allocated(void *pointer);
/* asprintf that exits for lack of memory. The caller frees the result. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *hl_format(const char *format, ...);

#endif
