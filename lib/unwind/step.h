/* step.h: follows a whole row of unwind information, expressions included, and checks every address.
 * This is the slow way, for the few frames that a short rule cannot describe. Signals: safe. */
#ifndef HL_UNWIND_STEP_H
#define HL_UNWIND_STEP_H

#include "unwind/bounds.h"
#include "unwind/cfi.h"

/* A word of the stack, and what it held. */
struct hl_stack_word {
	uintptr_t address, value;
};

enum { HL_STEP_WORDS = 3 };

struct hl_step {
	struct hl_registers registers;
	/* The words that the step read. The count may exceed HL_STEP_WORDS, the number that are kept. */
	struct hl_stack_word words[HL_STEP_WORDS];
	unsigned word_count;
	uintptr_t pc_address; /* where the return address was, or 0 */
};

/* Replaces step->registers with the caller's. False if that needs another register or unreadable memory. */
bool hl_step_by_row(struct hl_step *step, const struct hl_cfi_row *row, struct hl_stack_bounds *bounds);

#endif
