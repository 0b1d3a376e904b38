#include "base/program.h"
#include "tests/unit/suite.h"
#include "unwind/cpu.h"
#include "unwind/signatures.h"
#include "unwind/step.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

enum { START = 0x1000 };

enum { FP = HL_DWARF_FP, SP = HL_DWARF_SP, SAVED = 0x80, RESTORED = 0xc0, PLUS_FP = 0x70 + FP };

/* A function starts as on x86-64: CFA = sp + 8, return address at CFA - 8. */
static const uint8_t common[] = { 0x0c, SP, 8, SAVED | HL_DWARF_RETURN, 1 };

static bool row_at(const uint8_t *instructions, size_t size, uintptr_t offset, struct hl_cfi_row *row)
{
	struct hl_fde fde = { .start = START,
		              .common_instructions = { common, common + sizeof common, false },
		              .instructions = { instructions, instructions + size, false },
		              .code_factor = 1,
		              .data_factor = -8,
		              .return_register = HL_DWARF_RETURN };

	return hl_cfi_row_at(&fde, START + offset, row);
}

static const struct {
	uintptr_t offset;
	int base, cfa_offset, fp_how;
} rows[] = { { 0, HL_DWARF_SP, 8, HL_CFI_UNCHANGED },
	     { 3, HL_DWARF_SP, 16, HL_CFI_AT_OFFSET },
	     { 4, HL_DWARF_FP, 16, HL_CFI_AT_OFFSET },
	     { 20, HL_DWARF_SP, 8, HL_CFI_UNCHANGED },
	     { 21, HL_DWARF_FP, 16, HL_CFI_AT_OFFSET } };

START_TEST(rows_follow_prologue_and_early_return)
{
	/* push rbp at 0; mov rbp, rsp at 1; an epilogue ends at 20; the body goes on at 21. */
	static const uint8_t code[] = { 0x41, 0x0e, 16,   SAVED | FP, 2, 0x43,          0x0d, FP,
		                        0x50, 0x0a, 0x0c, SP,         8, RESTORED | FP, 0x41, 0x0b };
	struct hl_cfi_row row;

	ck_assert(row_at(code, sizeof code, rows[_i].offset, &row));
	ck_assert_int_eq(row.cfa.base, rows[_i].base);
	ck_assert_int_eq(row.cfa.offset, rows[_i].cfa_offset);
	ck_assert_int_eq(row.frame_pointer.how, rows[_i].fp_how);
	ck_assert_int_eq(row.return_address.offset, -8);
}
END_TEST

static const uint8_t nonsense[][2] = { { 0x0b, 0 }, { 0x0f, 9 }, { 0x0e, 0x80 }, { 0x3f, 0 } };

START_TEST(instructions_that_make_no_sense_are_refused)
{
	struct hl_cfi_row row;

	ck_assert(!row_at(nonsense[_i], sizeof nonsense[_i], 0, &row));
}
END_TEST

START_TEST(realigned_frame_is_stepped_through_its_expressions)
{
	/* GCC's DRAP: CFA = *(rbp - 8), and the caller's rbp is at *rbp. */
	static const uint8_t code[] = { 0x0f, 3, PLUS_FP, 0x78, 0x06, 0x10, FP, 2, PLUS_FP, 0 };
	uintptr_t words[8] = { [1] = (uintptr_t)&words[7], [2] = 0xf00, [6] = 0xca11 };
	struct hl_step step = { .registers = {
					.pc = START, .sp = (uintptr_t)words, .fp = (uintptr_t)&words[2] } };
	struct hl_stack_bounds nothing_known = { 0 };
	struct hl_cfi_row row;

	ck_assert(row_at(code, sizeof code, 0, &row) && hl_step_by_row(&step, &row, &nothing_known));
	ck_assert_uint_eq(step.registers.pc, 0xca11);
	ck_assert_uint_eq(step.registers.fp, 0xf00);
	ck_assert_uint_eq(step.registers.sp, (uintptr_t)&words[7]);
	ck_assert_uint_eq(step.word_count, 3);
	ck_assert_msg(!hl_step_by_row(&step, &row, &nothing_known), "0xf00 is not mapped");
}
END_TEST

START_TEST(both_ways_find_the_object_that_dladdr_finds)
{
	bool (*find)(uintptr_t, struct hl_object *) = _i ? hl_object_search_list : hl_object_find;
	void *addresses[] = { (void *)add_tests, dlsym(RTLD_NEXT, "gnu_get_libc_version") };
	struct hl_object object;
	struct hl_fde fde;

	hl_program_read();
	hl_object_init();
	for (int i = 0; i < 2; i++) {
		Dl_info info;
		void *map;
		ck_assert(dladdr1(addresses[i], &info, &map, RTLD_DL_LINKMAP));
		ck_assert(find((uintptr_t)addresses[i], &object));
		ck_assert_ptr_eq(object.map, map);
		ck_assert(hl_eh_frame_find(&object, (uintptr_t)addresses[i] + 1, &fde));
		ck_assert_uint_eq(fde.start, (uintptr_t)addresses[i]);
	}
	ck_assert(!find((uintptr_t)__builtin_frame_address(0), &object));
	/* lib.mk leaves a hole before this program's data, where a library could be loaded. */
	ck_assert(!find((uintptr_t)_DYNAMIC - (128 << 10), &object));
}
END_TEST

/* The signature's third word comes to lie in a guard page, after its first or second has changed. */
START_TEST(signature_is_read_only_while_it_holds)
{
	size_t page = (size_t)getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uintptr_t *words = (uintptr_t *)(pages + page) - 8, *used[] = { words + 1, words + 4, words + 8 };
	const struct hl_hook_frame *hook = (const struct hl_hook_frame *)words;
	struct hl_signatures table;

	hl_signatures_init(&table);
	struct hl_signature_recorder recorder = hl_signature_begin(&table, hook, 3);
	for (int i = 0; i < 3; i++)
		hl_signature_put(&recorder, (uintptr_t)used[i]);
	hl_signatures_enter(&table, hl_signature_end(&table, &recorder, 77, 5), hook);
	ck_assert_uint_eq(hl_signatures_find(&table, 77, hook)->value, 5);
	*used[_i] = 1;
	ck_assert_int_eq(mprotect(pages + page, page, PROT_NONE), 0);
	ck_assert(!hl_signatures_find(&table, 77, hook));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, signature_is_read_only_while_it_holds, 0, 2);
	tcase_add_loop_test(tests, rows_follow_prologue_and_early_return, 0, sizeof rows / sizeof *rows);
	tcase_add_loop_test(tests, instructions_that_make_no_sense_are_refused, 0,
	                    sizeof nonsense / sizeof *nonsense);
	tcase_add_test(tests, realigned_frame_is_stepped_through_its_expressions);
	tcase_add_loop_test(tests, both_ways_find_the_object_that_dladdr_finds, 0, 2);
}
