/* Functions with each kind of start that detour.c's tests need. Each takes a long and returns one. */
#define SAMPLE(name, code) \
	extern char(name)[], name##_end[]; \
	__asm__(".pushsection .text\n.p2align 4\n" #name ":\n" code "\n" #name \
	        "_end:\n.p2align 4\n.popsection");

/* MOVABLE is X(name, code, result for 0, result for 5), and REFUSED is X(name, code). */
#ifdef __x86_64__
SAMPLE(helper, "lea 100(%rdi), %rax; ret")
__asm__(".pushsection .data\nseven: .quad 7\nhelper_pointer: .quad helper\n.popsection");
SAMPLE(return_address, "mov (%rsp), %rax; ret")
SAMPLE(calls_first, "push %rbx; call return_address; pop %rbx; ret")
#define MOVABLE(X) \
	X(plain, "push %rbx; mov %rdi, %rbx; lea 1(%rbx), %rax; pop %rbx; ret", 1, 6) \
	X(landing_pad, "endbr64; lea 2(%rdi), %rax; ret", 2, 7) \
	X(short_branch, "test %edi, %edi; jz 1f; mov $1, %eax; ret; 1: mov $2, %eax; ret", 2, 1) \
	X(long_branch, "test %edi, %edi; jnz helper; .skip 200, 0x90; mov $3, %eax; ret", 3, 105) \
	X(far_branch, "test %edi, %edi; jz 1f; .skip 200, 0x90; inc %edi; 1: mov %edi, %eax; ret", 0, 6) \
	X(relative_load, "mov seven(%rip), %rax; add %rdi, %rax; ret", 7, 12) \
	X(relative_with_value, "imul $1000, seven(%rip), %rax; add %rdi, %rax; ret", 7000, 7005) \
	X(only_a_jump, ".byte 0xe9; .long helper - . - 4", 100, 105) \
	X(only_a_short_jump, "jmp 1f; .p2align 4; 1: jmp helper", 100, 105) \
	X(jump_after_pad, "endbr64; jmp helper", 100, 105) \
	X(indirect_jump, "jmp *helper_pointer(%rip)", 100, 105) \
	X(tiny, "mov %edi, %eax; ret", 0, 5) \
	X(early_call, "push %rbx; call helper; pop %rbx; inc %rax; ret", 101, 106) \
	X(early_indirect_call, "push %rbx; call *helper_pointer(%rip); pop %rbx; inc %rax; ret", 101, 106)
#define REFUSED(X) \
	X(loops_to_start, "1: sub $1, %rdi; nop; nop; jg 1b; ret") \
	X(loops_into_patch, "xor %eax, %eax; 1: add %rdi, %rax; dec %rdi; jg 1b; ret") \
	X(loops_to_after_pad, "endbr64; 1: sub $1, %rdi; nop; nop; jg 1b; ret") \
	X(rare_branch, "jrcxz 1f; .skip 8, 0x90; 1: ret") \
	X(calls_a_register, "push %rbx; call *%rdi; pop %rbx; ret") \
	X(has_no_padding, "ret; xor %eax, %eax; xor %edx, %edx; ret") \
	X(has_data, "mov $1, %eax; ret; .byte 0x06")
#else
SAMPLE(helper, "add x0, x0, 100; ret")
__asm__(".pushsection .data\n.p2align 3\nseven: .quad 7\n.popsection");
#define FRAME(body) "stp x29, x30, [sp, -16]!; " body "; ldp x29, x30, [sp], 16; "
#define MOVABLE(X) \
	X(plain, "add x0, x0, 1; ret", 1, 6) \
	X(landing_pad, "hint 34; add x0, x0, 2; ret", 2, 7) \
	X(signed_with_a, "hint 25; " FRAME("bl helper") "hint 29; ret", 100, 105) \
	X(signed_with_b, "hint 27; " FRAME("bl helper") "hint 31; ret", 100, 105) \
	X(signed_after_pad, "hint 34; hint 25; " FRAME("bl helper") "hint 29; ret", 100, 105) \
	X(zero_branch, "cbz x0, 1f; mov x0, 1; ret; 1: mov x0, 2; ret", 2, 1) \
	X(backward_branch, "cbnz x0, helper; mov x0, 3; ret", 3, 105) \
	X(bit_branch, "tbnz x0, 2, helper; mov x0, 4; ret", 4, 105) \
	X(flag_branch, "b.al helper; mov x0, 4; ret", 100, 105) \
	X(page_address, "adrp x1, seven; ldr x1, [x1, :lo12:seven]; add x0, x0, x1; ret", 7, 12) \
	X(byte_address, "adr x1, 1f + 1; ldrb w1, [x1]; add x0, x0, x1; ret; 1: .byte 0, 9, 0, 0", 9, 14) \
	X(literal, "ldr x1, 1f; add x0, x0, x1; ret; nop; 1: .quad 0x100000008", 0x100000008, 0x10000000d) \
	X(signed_literal, "ldrsw x1, 1f; add x0, x0, x1; ret; 1: .long -8", -8, -3) \
	X(vector_literal, "ldr q1, 1f; mov x0, v1.d[1]; ret; nop; 1: .quad 1, 11", 11, 11) \
	X(only_a_jump, "b helper", 100, 105) \
	X(tiny, "ret", 0, 5)
#define REFUSED(X) \
	X(loops_to_start, "1: subs x0, x0, 1; b.gt 1b; ret") \
	X(loops_to_after_pad, "hint 34; 1: subs x0, x0, 1; b.gt 1b; ret") \
	X(early_call, "bl helper; brk 0") \
	X(signs_its_address, "hint 39; hint 25; ret")
#endif

#define AS_SAMPLE(name, code, ...) SAMPLE(name, code)
MOVABLE(AS_SAMPLE)
REFUSED(SAMPLE)
