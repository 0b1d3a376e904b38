/* damage.h: what heapline does when the file beneath the mapped profile is damaged or cannot be written.
 *
 * Anyone may truncate or overwrite that file. The profile is then lost: the library goes on in memory that it
 * never saves, and leaves the file alone. A full copy-on-write disk refuses a store but spoils nothing: the
 * profile then becomes unmapped storage.
 *
 * So any value that is read from the profile may be zero or foreign. None may serve unchecked as an index, a
 * size, a divisor or a loop's bound, and none may reach the record. Threads: any. Signals: safe. */
#ifndef HL_STORE_DAMAGE_H
#define HL_STORE_DAMAGE_H

#include <stdbool.h>

/* For a new profile. */
void hl_damage_reset(void);

/* After SIGBUS at `address`, with signals blocked. True if the access may be tried again, and false if the
 * address is not the profile's. */
bool hl_damage_repair(const void *address);

/* Declares the profile lost. Call it when the profile holds what heapline did not write. */
void hl_damage_give_up(void);

#endif
