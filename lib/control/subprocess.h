/* subprocess.h: runs a helper program that the program cannot notice: it gets no SIGCHLD, and its wait()
 * finds no child. No malloc, no copy of the address space, and little of the caller's stack. Signals: safe.
 * Threads: one at a time, with all signals blocked. May change errno. */
#ifndef HL_CONTROL_SUBPROCESS_H
#define HL_CONTROL_SUBPROCESS_H

struct hl_subprocess {
	const char *program, *folder;
	const char *const *arguments, *const *environment;

	int error;           /* why it did not start: a negative errno, or 0 */
	int status;          /* as from wait */
	char last_line[512]; /* of its stderr, which is not the program's */
};

/* Returns when the helper has ended. */
void hl_subprocess_run(struct hl_subprocess *child);

#endif
