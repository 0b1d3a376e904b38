#include "control/go_exit.h"

#include "base/program.h"
#include "base/signals/actions.h"
#include "base/symbols.h"
#include "bind/detour.h"
#include "common/sys/sys.h"
#include "control/finish.h"
#include "store/chunks.h"
#include "store/destination.h"

#include <string.h>

#ifdef __x86_64__

static HL_LARGE_BSS _Alignas(16) char exit_stack[64 << 10];

static void finish_and_exit(int status)
{
	hl_signals_block();
	hl_finish(status, false);
	hl_sys_unchecked(SYS_exit_group, (const long[6]){ status });
}

/* The status is in edi. A goroutine's stack is too small, so this entry switches to exit_stack. A second
 * thread that comes here waits for the first to end the process. */
HL_HIDDEN void hl_go_exit_entry(void);
__attribute__((visibility("hidden"), used)) struct {
	char *stack_top;
	void (*function)(int status);
} hl_go_exit_call;

__asm__(".pushsection .text\n"
        ".globl hl_go_exit_entry\n"
        ".hidden hl_go_exit_entry\n"
        "hl_go_exit_entry:\n"
        "1:	pause\n"
        "	xor %eax, %eax\n"
        "	xchg %rax, hl_go_exit_call(%rip)\n"
        "	test %rax, %rax\n"
        "	jz 1b\n"
        "	mov %rax, %rsp\n"
        "	call *hl_go_exit_call+8(%rip)\n"
        "	ud2\n"
        ".popsection");

/* Searches the program's code from `start` to `end` for `size` bytes, at multiples of `size`. */
static char *find_code(uintptr_t start, uintptr_t end, const char *code, size_t size)
{
	for (size_t i = 0; i < hl_program.header_count; i++) {
		const ElfW(Phdr) *segment = &hl_program.headers[i];
		uintptr_t low = _r_debug.r_map->l_addr + segment->p_vaddr;
		if (segment->p_type != PT_LOAD || segment->p_flags != (PF_R | PF_X) || start < low)
			continue;
		uintptr_t high = HL_MIN(low + segment->p_filesz, end);
		for (uintptr_t at = HL_ROUND_UP(start, size); at + size <= high; at += size)
			if (memcmp((char *)at, code, size) == 0)
				return (char *)at;
	}
	return NULL;
}

/* runtime.exit comes soon after `landmark`, which is also in the runtime's assembly. */
static bool redirect_exit(uintptr_t landmark)
{
	enum { MAX_DISTANCE = 64 << 10, FIRST_INSTRUCTION_SIZE = 4 };
	/* mov edi, [rsp+8]; mov eax, SYS_exit_group; syscall; ret; and the linker's padding */
	static const char known[16] = "\x8b\x7c\x24\x08\xb8\xe7\0\0\0\x0f\x05\xc3\xcc\xcc\xcc\xcc";
	struct hl_loaded_binary program = { _r_debug.r_map, hl_program.headers, hl_program.header_count };
	char *code = find_code(landmark, landmark + MAX_DISTANCE, known, sizeof known);
	void *original;

	if (!code)
		return false;
	struct hl_detour detour = { .code = code + FIRST_INSTRUCTION_SIZE,
		                    .size = sizeof known - FIRST_INSTRUCTION_SIZE,
		                    .hook = hl_go_exit_entry,
		                    .original = &original };
	hl_go_exit_call.stack_top = exit_stack + sizeof exit_stack;
	hl_go_exit_call.function = finish_and_exit;
	return hl_detours_install(program, &detour, 1) == HL_DETOUR_DONE;
}

#else

static bool redirect_exit(uintptr_t landmark)
{
	(void)landmark;
	return false;
}

#endif

/* Go's own linker gives its build ID a segment of notes. */
static bool has_note_of_go(void)
{
	for (size_t i = 0; i < hl_program.header_count; i++) {
		const ElfW(Phdr) *segment = &hl_program.headers[i];
		const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(_r_debug.r_map->l_addr + segment->p_vaddr);
		if (segment->p_type == PT_NOTE && segment->p_memsz >= sizeof *note + sizeof "Go" &&
		    memcmp(note + 1, "Go", sizeof "Go") == 0)
			return true;
	}
	return false;
}

void hl_go_exit_start(void)
{
	static bool is_unseen; /* a forked child has its parent's */

	if (!hl_destination.is_forked) {
		/* Each binary with cgo exports _cgo_topofstack. Only the program's counts, since a library in
		 * Go does not end the process. Without cgo, Go's threads have no TLS for hl_finish to use. */
		uintptr_t landmark = (uintptr_t)hl_symbol_in(_r_debug.r_map, "_cgo_topofstack").address;
		is_unseen = landmark ? !redirect_exit(landmark) : has_note_of_go();
	}
	if (is_unseen)
		hl_note_flag(HL_FLAG_RAW_EXIT);
}
