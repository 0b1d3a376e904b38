#include "bind/detour.h"

#include "base/program.h"
#include "bind/code/near.h"
#include "tests/unit/suite.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef HL_HAS_DETOURS
#include "tests/unit/lib/detour_samples.h"

typedef long function(long argument);

struct sample {
	char *code, *end;
	long for_0, for_5;
	void *original;
	int calls;
};

#define AS_MOVABLE(name, text, zero, five) \
	{ .code = (name), .end = name##_end, .for_0 = (zero), .for_5 = (five) },
#define AS_REFUSED(name, text) { .code = (name), .end = name##_end },
static struct sample movable[] = { MOVABLE(AS_MOVABLE) }, refused[] = { REFUSED(AS_REFUSED) };
enum { MOVABLE_COUNT = sizeof movable / sizeof *movable, REFUSED_COUNT = sizeof refused / sizeof *refused };

static long hook(long argument, double context)
{
	struct sample *sample = (struct sample *)hl_detour_context(context);

	sample->calls++;
	return ((function *)sample->original)(argument);
}

static struct hl_detour detour_of(struct sample *sample)
{
	return (struct hl_detour){ sample->code, (size_t)(sample->end - sample->code), (void (*)(void))hook,
		                   sample, &sample->original };
}

static struct hl_loaded_binary program(void)
{
	hl_program_read();
	return (struct hl_loaded_binary){ _r_debug.r_map, hl_program.headers, hl_program.header_count };
}

static enum hl_detour_result install_movable(struct sample *extra)
{
	struct hl_detour detours[MOVABLE_COUNT + 1];

	for (int i = 0; i < MOVABLE_COUNT + !!extra; i++)
		detours[i] = detour_of(i < MOVABLE_COUNT ? &movable[i] : extra);
	return hl_detours_install(program(), detours, MOVABLE_COUNT + !!extra);
}

static void check_movable(int hooked_calls)
{
	for (struct sample *sample = movable; sample < movable + MOVABLE_COUNT; sample++) {
		function *volatile call = (function *)sample->code;
		ck_assert_int_eq(call(0), sample->for_0);
		ck_assert_int_eq(call(5), sample->for_5);
		ck_assert_int_eq(sample->calls, hooked_calls);
	}
}

START_TEST(patched_functions_pass_the_hook_and_give_the_same_results)
{
	check_movable(0);
	ck_assert_int_eq(install_movable(NULL), HL_DETOUR_DONE);
	check_movable(2);
}
END_TEST

START_TEST(one_unknown_function_leaves_all_alone)
{
	ck_assert_int_eq(install_movable(&refused[_i]), HL_DETOUR_UNKNOWN_CODE);
	check_movable(0);
}
END_TEST

#ifdef __x86_64__
START_TEST(a_moved_call_returns_to_the_function_itself)
{
	struct sample sample = { .code = calls_first, .end = calls_first_end };
	struct hl_detour detour = detour_of(&sample);
	function *volatile call = (function *)sample.code;

	ck_assert_int_eq(hl_detours_install(program(), &detour, 1), HL_DETOUR_DONE);
	ck_assert_int_eq(call(0), (long)calls_first + 6);
	ck_assert_int_eq(sample.calls, 1);
}
END_TEST

/* The first refuses to make the stubs executable, as systemd's MemoryDenyWriteExecute does. The second allows
 * that, and refuses to make the code writable. qemu-user has no seccomp. */
START_TEST(nothing_changes_where_the_system_forbids_it)
{
	unsigned forbidden = _i ? PROT_EXEC | PROT_WRITE : PROT_EXEC;
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 4),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_STMT(BPF_ALU | BPF_AND | BPF_K, forbidden),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, forbidden, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };

	ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	ck_assert_int_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
	ck_assert_int_eq(install_movable(NULL), HL_DETOUR_FORBIDDEN);
	check_movable(0);
}
END_TEST

/* A binary of one page that is at `address`, for hl_near_map alone. */
static char *map_near(uintptr_t address)
{
	ElfW(Phdr) segment = { .p_type = PT_LOAD, .p_memsz = 4096 };
	struct link_map map = { .l_addr = address };

	hl_program_read();
	return hl_near_map((struct hl_loaded_binary){ &map, &segment, 1 },
	                   (struct hl_span){ address, address + 1 }, 4096);
}

START_TEST(the_only_gap_in_reach_is_found_and_no_mapping_is_replaced)
{
	size_t size = (size_t)HL_JUMP_REACH / 4096 * 4096 * 3;
	char *taken = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	char *middle = taken + size / 8192 * 4096, *gap = middle + (64 << 20);
	char *higher = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ck_assert(taken != MAP_FAILED && higher != MAP_FAILED);
	ck_assert_ptr_null(map_near((uintptr_t)middle));
	munmap(higher, 4096); /* the kernel's own choice, which is out of reach */
	munmap(gap, 4096);
	ck_assert_ptr_eq(map_near((uintptr_t)middle), gap);
}
END_TEST

/* The gap right below the stack is in reach of a binary that lies above it. */
START_TEST(no_page_is_put_where_the_stack_grows)
{
	hl_program_read();
	uintptr_t top = hl_program.stack_top & -4096UL;
	char *page = map_near(top + 4096);

	ck_assert_msg((uintptr_t)page > top || (uintptr_t)page < top - hl_program.stack_size_limit, "%p",
	              (void *)page);
}
END_TEST

START_TEST(no_page_is_put_where_the_heap_grows)
{
	uintptr_t heap = (uintptr_t)sbrk(0) & -4096UL, library = heap + (64 << 20);
	char *page = map_near(library);

	ck_assert_msg((uintptr_t)page < heap || (uintptr_t)page > library, "%p", (void *)page);
}
END_TEST
#endif

static void note_branch(size_t offset, void *context)
{
	size_t **next = context;

	*(*next)++ = offset;
}

/* Returns its size. */
static size_t put_branch(char *code, size_t at, uintptr_t distance, unsigned kind)
{
#ifdef __x86_64__
	static const char *const opcodes[] = { "\xe8", "\xe9", "\x0f\x84" };
	size_t size = strlen(opcodes[kind % 3]) + 4;
	uint32_t word = (uint32_t)(distance - size);
	memcpy(code + at, opcodes[kind % 3], size - 4);
#else
	size_t size = 4;
	uint32_t word = (kind % 2 ? 0x94000000 : 0x14000000) | (distance / 4 & 0x03ffffff);
#endif
	memcpy(code + at + size - 4, &word, 4);
	return size;
}

START_TEST(branches_to_the_targets_are_found_anywhere_and_no_others)
{
	enum { SIZE = 4 << 20, MOST = 1000, ADDRESS = 0x12345000, STEP = HL_JUMP_SIZE == 4 ? 4 : 1 };
	static const uintptr_t targets[][2] = { { ADDRESS + 0x200000, ADDRESS + 0x200040 },
		                                { ADDRESS - 0x2000000, ADDRESS + 0x3000000 } };
	static char code[SIZE];
	size_t expected[MOST], found[MOST], *next = found, count = 0;

	for (size_t at = 0; at < SIZE - 64; at += 8000 + STEP * count) {
		size_t size = put_branch(code, at, targets[_i][count % 2] - ADDRESS - at, (unsigned)count);
		put_branch(code, at + size, targets[_i][0] + 4 - ADDRESS - at - size, 0);
		expected[count++] = at;
	}
	expected[count++] = SIZE - HL_JUMP_SIZE;
	put_branch(code, SIZE - HL_JUMP_SIZE, targets[_i][0] - ADDRESS - (SIZE - HL_JUMP_SIZE), 0);
	hl_branches_find(code, SIZE, ADDRESS, targets[_i], 2, note_branch, &next);
	ck_assert_uint_eq(next - found, count);
	ck_assert_mem_eq(found, expected, count * sizeof *found);
}
END_TEST
#endif

START_TEST(an_empty_list_is_done)
{
	ck_assert_int_eq(hl_detours_install((struct hl_loaded_binary){ 0 }, NULL, 0), HL_DETOUR_DONE);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, an_empty_list_is_done);
#ifdef HL_HAS_DETOURS
	tcase_add_test(tests, patched_functions_pass_the_hook_and_give_the_same_results);
	tcase_add_loop_test(tests, one_unknown_function_leaves_all_alone, 0, REFUSED_COUNT);
	tcase_add_loop_test(tests, branches_to_the_targets_are_found_anywhere_and_no_others, 0, 2);
#endif
#ifdef __x86_64__
	tcase_add_test(tests, a_moved_call_returns_to_the_function_itself);
	tcase_add_loop_test(tests, nothing_changes_where_the_system_forbids_it, 0, 2);
	tcase_add_test(tests, the_only_gap_in_reach_is_found_and_no_mapping_is_replaced);
	tcase_add_test(tests, no_page_is_put_where_the_stack_grows);
	tcase_add_test(tests, no_page_is_put_where_the_heap_grows);
#endif
}
