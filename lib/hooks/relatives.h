/* relatives.h: the hooks of strdup, free_sized and the like. */
#ifndef HL_HOOKS_RELATIVES_H
#define HL_HOOKS_RELATIVES_H

#include <stddef.h>

enum { HL_RARE_RELATIVE_COUNT = 4 };

/* From the constructor. Lists the names that no binary of the program defines or uses, and returns their
 * number. A plugin may have its own function of such a name, and heapline's must not shadow it. */
size_t hl_relatives_list_unmatched(const char *unmatched[HL_RARE_RELATIVE_COUNT]);

#endif
