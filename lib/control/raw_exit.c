#include "control/raw_exit.h"

#include "base/symbols.h"
#include "store/chunks.h"

void hl_raw_exit_start(void)
{
	/* The way from C into Go, which each binary with cgo exports. */
	if (hl_symbol_first("crosscall2").address)
		hl_note_flag(HL_FLAG_RAW_EXIT);
}
