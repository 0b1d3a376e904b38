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

static FRAME void set_trap_flag(int on)
{
	uint64_t flags = __builtin_ia32_readeflags_u64();

	__builtin_ia32_writeeflags_u64(on ? flags | 0x100 : flags & ~(uint64_t)0x100);
}

int main(void)
{
	signal(SIGTRAP, on_trap);
	stepped(16);
	set_trap_flag(1);
	for (int i = 1; i < 20; i++)
		stepped(16 * i);
	set_trap_flag(0);
	return ok();
}
