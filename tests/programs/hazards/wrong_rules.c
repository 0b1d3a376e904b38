/* Functions whose unwind information lies: a frame far larger than the stack, a frame of no size, a junk
 * frame pointer, an expression that reads address 0, and a return address in a register that is not followed.
 */
#include "hazard.h"

#define LIAR(name, setup, rule) \
	void name(void (*call)(void)); \
	__asm__(".text\n" #name ": .cfi_startproc\n push %rbp\n" setup "\n" rule \
	        "\n call *%rdi\n pop %rbp\n ret\n .cfi_endproc\n")

LIAR(far_frame, "", ".cfi_def_cfa_offset 400000");
LIAR(farther_frame, "", ".cfi_def_cfa_offset 0x70000000");
LIAR(empty_frame, "", ".cfi_def_cfa_offset 0");
LIAR(low_frame_pointer, "mov $16, %rbp", ".cfi_def_cfa %rbp, 16");
LIAR(high_frame_pointer, "mov $-8, %rbp", ".cfi_def_cfa %rbp, 16");
LIAR(odd_frame_pointer, "lea 3(%rsp), %rbp", ".cfi_def_cfa %rbp, 16");
LIAR(null_expression, "", ".cfi_escape 0x0f, 2, 0x30, 0x06");
LIAR(other_register, "", ".cfi_register %rip, %r12");
LIAR(same_address, "", ".cfi_same_value %rip");

static FRAME void allocate(void)
{
	churn(3);
	NO_TAIL();
}

static void *try_all(void *unused)
{
	static void (*const liars[])(void (*)(void)) = {
		far_frame,         farther_frame,   empty_frame,    low_frame_pointer, high_frame_pointer,
		odd_frame_pointer, null_expression, other_register, same_address
	};

	for (size_t i = 0; i < sizeof liars / sizeof *liars; i++)
		liars[i](allocate);
	return unused;
}

int main(void)
{
	pthread_t thread;

	try_all(NULL);
	CHECK(pthread_create(&thread, NULL, try_all, NULL) == 0 && pthread_join(thread, NULL) == 0);
	after_hazard();
	return ok();
}
