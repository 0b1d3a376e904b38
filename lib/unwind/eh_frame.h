/* eh_frame.h: finds the unwind instructions for an address, by binary search in .eh_frame_hdr.
 * Threads: any. Signals: safe. */
#ifndef HL_UNWIND_EH_FRAME_H
#define HL_UNWIND_EH_FRAME_H

#include "unwind/dwarf.h"
#include "unwind/object.h"

/* A frame description entry, together with its common information entry. */
struct hl_fde {
	uintptr_t start, size;
	struct hl_dwarf common_instructions, instructions;
	uint64_t code_factor;
	int64_t data_factor;
	uint64_t return_register;
	uint8_t address_encoding;
	bool is_signal_frame;
};

bool hl_eh_frame_find(const struct hl_object *object, uintptr_t address, struct hl_fde *fde);

/* Reads an address in one of the DW_EH_PE encodings. */
uintptr_t hl_eh_frame_address(struct hl_dwarf *in, uint8_t encoding);

#endif
