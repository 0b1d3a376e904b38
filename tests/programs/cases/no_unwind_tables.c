/* Built without .eh_frame or frame pointers; on x86-64 the frame register holds junk.
 * The stack may stop early, but the block still belongs to its function. */
#include "case.h"

FRAME void leak_without_unwind_tables(void)
{
#ifdef __x86_64__
	register uintptr_t junk __asm__("rbp") = 0x10008;
	__asm__ volatile("" : "+r"(junk));
#endif
	LEAK(1020);
#ifdef __x86_64__
	__asm__ volatile("" : "+r"(junk));
#endif
}

int main(void)
{
	churn(1000);
	leak_without_unwind_tables();
	return ok();
}
