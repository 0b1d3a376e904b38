#include "unwind/aarch64.h"

#ifdef __aarch64__

#include "base/probe.h"

#include <signal.h>
#include <sys/auxv.h>
#include <sys/ucontext.h>

enum { OP_DEREF = 0x06, OP_BREG_SP = 0x70 + HL_DWARF_SP, HAS_SVE = 1 << 22 };

/* The kernel leaves the stack pointer at a siginfo_t, which the interrupted context follows. */
#define OFFSET_OF(member) (sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.member))
#define ADDRESS_OF(member) OP_BREG_SP, (OFFSET_OF(member) & 0x7f) | 0x80, OFFSET_OF(member) >> 7
#define EXPRESSION(kind, bytes) \
	(struct hl_cfi_value) \
	{ \
		.how = (kind), .expression_size = sizeof(bytes), .expression = (bytes) \
	}

bool hl_aarch64_signal_row(uintptr_t return_address, struct hl_cfi_row *row)
{
	static const uint32_t sigreturn[] = { 0xd2801168, 0xd4000001 }; /* mov x8, #139; svc #0 */
	static const uint8_t sp[] = { ADDRESS_OF(sp), OP_DEREF }, fp[] = { ADDRESS_OF(regs[HL_DWARF_FP]) },
			     pc[] = { ADDRESS_OF(pc) }, link[] = { ADDRESS_OF(regs[HL_DWARF_RETURN]) };
	const uint32_t *code = (const uint32_t *)return_address;

	if (return_address % sizeof *code || !hl_probe_readable(return_address, sizeof sigreturn) ||
	    code[0] != sigreturn[0] || code[1] != sigreturn[1])
		return false;
	*row = (struct hl_cfi_row){ .cfa = EXPRESSION(HL_CFI_IS_EXPRESSION, sp),
		                    .frame_pointer = EXPRESSION(HL_CFI_AT_EXPRESSION, fp),
		                    .return_address = EXPRESSION(HL_CFI_AT_EXPRESSION, pc),
		                    .link = EXPRESSION(HL_CFI_AT_EXPRESSION, link) };
	return true;
}

uintptr_t hl_aarch64_vector_words(void)
{
	if (!(getauxval(AT_HWCAP) & HAS_SVE))
		return 0;
	register uintptr_t words __asm__("x0");
	__asm__ volatile(".inst 0x04e0e3e0" : "=r"(words)); /* cntd x0, for assemblers that have no SVE */
	return words;
}

#endif
