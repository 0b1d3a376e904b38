/* cfi.h: runs a function's unwind instructions up to one address. Only three things are followed: the
 * canonical frame address (CFA), which is the caller's stack pointer; the frame pointer; the return address.
 * Threads: any. Signals: safe. */
#ifndef HL_UNWIND_CFI_H
#define HL_UNWIND_CFI_H

#include "unwind/cpu.h"
#include "unwind/eh_frame.h"

enum hl_cfi_how {
	HL_CFI_UNCHANGED,
	HL_CFI_UNDEFINED,
	HL_CFI_AT_OFFSET,     /* saved at CFA + offset */
	HL_CFI_IS_OFFSET,     /* CFA + offset */
	HL_CFI_IS_REGISTER,   /* register `base` + offset */
	HL_CFI_AT_EXPRESSION, /* saved at the address that the expression gives */
	HL_CFI_IS_EXPRESSION,
};

struct hl_cfi_value {
	uint8_t how, base;
	uint32_t expression_size;
	union {
		int64_t offset;
		const uint8_t *expression;
	};
};

struct hl_cfi_row {
	struct hl_cfi_value cfa, frame_pointer, return_address;
#if HL_CPU_LINKS
	struct hl_cfi_value link; /* the link register; only a signal frame saves it apart from the pc */
#endif
};

/* Works out the row that holds at `address`. False if the instructions make no sense. */
bool hl_cfi_row_at(const struct hl_fde *fde, uintptr_t address, struct hl_cfi_row *row);

#endif
