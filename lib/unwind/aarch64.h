/* aarch64.h: what the unwind tables of AArch64 leave out. Call these only under HL_CPU_LINKS. Threads: any.
 * Signals: safe. */
#ifndef HL_UNWIND_AARCH64_H
#define HL_UNWIND_AARCH64_H

#include "unwind/cfi.h"

/* Whether signal handlers return to this address. If so it fills in the row, since no table describes that
 * code rightly. */
bool hl_aarch64_signal_row(uintptr_t return_address, struct hl_cfi_row *row);

/* The size of an SVE vector in words, which the frames that hold such vectors depend on. 0 without SVE. */
uintptr_t hl_aarch64_vector_words(void);

#endif
