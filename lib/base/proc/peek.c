#include "base/proc/peek.h"

#include "base/descriptors.h"
#include "base/sandbox/held_files.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"

#include <sys/uio.h>

/* pagemap is held for a program that would notice a new descriptor. */
static int open_memory(void)
{
	return hl_held_descriptor(HL_HELD_PAGEMAP) >= 0 ? -1
	                                                : hl_descriptor_move_high(hl_process_open_own("mem"));
}

bool hl_peek_read(struct hl_peek *peek, uintptr_t address, void *into, size_t size)
{
	struct iovec local = { into, size }, remote = { (void *)address, size };

	if (!peek->has_begun)
		peek->source = peek->is_sandboxed ? open_memory() : (int)HL_SYS(SYS_gettid);
	peek->has_begun = true;
	if (peek->source < 0)
		return false;
	if (peek->is_sandboxed)
		return HL_SYS(SYS_pread64, peek->source, into, size, address) == (long)size;
	return HL_SYS(SYS_process_vm_readv, peek->source, &local, 1, &remote, 1, 0) == (long)size;
}

void hl_peek_close(struct hl_peek *peek)
{
	if (peek->has_begun && peek->is_sandboxed && peek->source >= 0)
		hl_sys_close(peek->source);
	peek->has_begun = false;
}
