/* Sets a breakpoint on a function of jemalloc's before any library starts, as a debugger does, and takes it
 * away in main. Link it with the static library. x86-64 and AArch64. */
#include "cases/case.h"

#include <jemalloc/jemalloc.h>

#ifdef __x86_64__
static const unsigned char trap[] = { 0xcc };
#else
static const unsigned char trap[] = { 0x00, 0x00, 0x20, 0xd4 };
#endif

static unsigned char saved[sizeof trap];

static void write_code(const unsigned char *bytes)
{
	char *code = (char *)mallocx, *page = code - (uintptr_t)code % (uintptr_t)getpagesize();

	CHECK(mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
	memcpy(code, bytes, sizeof trap);
	__builtin___clear_cache(code, code + sizeof trap);
}

static void set_breakpoint(void)
{
	memcpy(saved, (const void *)mallocx, sizeof saved);
	write_code(trap);
}

__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = set_breakpoint;

int main(void)
{
	write_code(saved);
	dallocx(mallocx(100, 0), 0);
	return ok();
}
