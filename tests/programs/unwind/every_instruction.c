/* Single-steps through prologues, epilogues and a PLT entry, and allocates in the trap's handler each time.
 * So a stack is taken from every instruction, and not only from calls. */
#include "cases/case.h"

#include <alloca.h>

static void on_trap(int number)
{
	(void)number;
	churn(1);
	NO_TAIL();
}

static FRAME int stepped(int size)
{
	char *area = alloca((size_t)size);

	KEEP(area);
	return getpid() + size;
}

/* By hand, since compilers give no unwind information for their own pushf. */
void flip_trap_flag(void);
__asm__(".text\nflip_trap_flag: .cfi_startproc\n pushf\n .cfi_adjust_cfa_offset 8\n xorq $0x100, (%rsp)\n"
        " popf\n .cfi_adjust_cfa_offset -8\n ret\n .cfi_endproc\n");

int main(void)
{
	signal(SIGTRAP, on_trap);
	stepped(16);
	flip_trap_flag();
	for (int i = 1; i < 20; i++)
		stepped(16 * i);
	flip_trap_flag();
	return ok();
}
