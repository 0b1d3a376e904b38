/* Generated code in an anonymous mapping calls malloc, and calls back into C, with the
 * frame register aimed at an unreadable page. The code is unmapped before exit.
 * Other processors than x86-64 and aarch64 make the same calls directly. */
#include "case.h"

typedef void *(*target_fn)(size_t);

FRAME void leak_below_jit_frame(void)
{
	LEAK(1021);
}
FRAME void *jit_callback(size_t n)
{
	leak_below_jit_frame();
	KEEP(n);
	return NULL;
}

int main(void)
{
#if defined(__x86_64__) || defined(__aarch64__)
	size_t size = (size_t)sysconf(_SC_PAGESIZE);
	char *page = guarded_stack(size), *unreadable = page + size;
#ifdef __x86_64__
	unsigned char code[] = {
		0x55,                               /* push %rbp */
		0x48, 0xbd, 0, 0, 0, 0, 0, 0, 0, 0, /* movabs $unreadable, %rbp */
		0xff, 0xd6,                         /* call *%rsi */
		0x5d, 0xc3,                         /* pop %rbp; ret */
	};
	memcpy(code + 3, &unreadable, 8);
#else
	uint32_t code[8] = {
		0xa9bf7bfd, /* stp x29, x30, [sp, #-16]! */
		0x580000bd, /* ldr x29, unreadable */
		0xd63f0020, /* blr x1 */
		0xa8c17bfd, /* ldp x29, x30, [sp], #16 */
		0xd65f03c0, /* ret */
	};
	memcpy(code + 6, &unreadable, 8);
#endif
	memcpy(page, code, sizeof code);
	__builtin___clear_cache(page, page + sizeof code);
	CHECK(mprotect(page, size, PROT_READ | PROT_EXEC) == 0);
	void *(*generated)(size_t, target_fn) = (void *(*)(size_t, target_fn))page;
	for (int i = 0; i < 100; i++) {
		void *p = generated(64, malloc);
		CHECK(p);
		free(p);
	}
	generated(0, jit_callback);
	CHECK(munmap(page, size) == 0);
#else
	jit_callback(0);
#endif
	return ok();
}
