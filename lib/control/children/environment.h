/* environment.h: adds heapline's variables to the program's environment, for its descendants. setenv would
 * allocate, and a program may have its own. An entry is NAME=value, and must stay where it is. Threads: one
 * at a time may add entries. */
#ifndef HL_CONTROL_CHILDREN_ENVIRONMENT_H
#define HL_CONTROL_CHILDREN_ENVIRONMENT_H

#include <stddef.h>

/* Does nothing to an empty environment. */
void hl_environment_put(char *entry);

/* Adds HEAPLINE_SECCOMP. Without it, the library in the next program would make forbidden calls. So the
 * functions below also add it to the environments that a program builds itself for exec. */
void hl_environment_put_filters(char *entry);
/* Adds the entry again before exec, if the program has made a new `environ` since. */
void hl_environment_restore_filters(void);
/* How many pointers a copy of `environment` with that entry takes; 1 if it needs no copy. */
size_t hl_environment_copy_size(char *const *environment);
/* Returns `environment`, or `copy` filled in. */
char *const *hl_environment_with_filters(char *const *environment, char **copy, size_t size);

#endif
