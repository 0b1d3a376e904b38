/* child_names.h: carries the name of the program that a child runs back to its parent, through a page that
 * they share until exec. Best effort: another child may overwrite the slot. Threads: any. Signals: safe. */
#ifndef HL_CONTROL_CHILDREN_CHILD_NAMES_H
#define HL_CONTROL_CHILDREN_CHILD_NAMES_H

#include "common/format/child_entry.h"

/* Sets `name` to the last part of the first `length` bytes of `path`. Under info:hidden it stays empty. */
void hl_child_name_set(char name[HL_CHILD_NAME_SIZE], const char *path, unsigned long length);

/* In the parent, before fork. */
void hl_child_names_share(void);
/* In the child, before exec. */
void hl_child_names_tell(const char *path);
/* In the parent. Leaves `name` alone if the child has left no name. */
void hl_child_names_take(int pid, char name[HL_CHILD_NAME_SIZE]);

#endif
