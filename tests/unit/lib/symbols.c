#include "base/symbols.h"
#include "tests/unit/suite.h"

#include <stddef.h>
#include <stdint.h>

/* A binary with one symbol, and with data between its tables and its dynamic section. */
static struct image {
	uint32_t hash[5];
	ElfW(Sym) symbols[2];
	char strings[8];
	char data[1 << 20];
	ElfW(Dyn) dynamic[4];
} image = { .hash = { 1, 2, 1 }, .strings = "\0answer" };

static void check_lookup(uintptr_t linked_at, bool is_relocated)
{
	uintptr_t base = is_relocated ? (uintptr_t)&image : linked_at;
	struct link_map object = { .l_addr = (uintptr_t)&image - linked_at, .l_ld = image.dynamic };

	image.symbols[1] = (ElfW(Sym)){ .st_name = 1,
		                        .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
		                        .st_shndx = 1,
		                        .st_value = linked_at + offsetof(struct image, data) };
	image.dynamic[0] = (ElfW(Dyn)){ DT_HASH, { base + offsetof(struct image, hash) } };
	image.dynamic[1] = (ElfW(Dyn)){ DT_SYMTAB, { base + offsetof(struct image, symbols) } };
	image.dynamic[2] = (ElfW(Dyn)){ DT_STRTAB, { base + offsetof(struct image, strings) } };
	ck_assert_ptr_eq(hl_symbol_in(&object, "answer").address, image.data);
	ck_assert_ptr_null(hl_symbol_in(&object, "question").address);
}

/* The last is that of the vDSO under gVisor, and under Linux 3.10. */
static const uintptr_t link_addresses[] = { 0, 0x7ff000000000, 0xffff800000000000, 0xffffffffff700000 };

START_TEST(symbols_are_found_wherever_a_binary_is_linked)
{
	check_lookup(link_addresses[_i], true);
	check_lookup(link_addresses[_i], false);
}
END_TEST

/* Valgrind loads programs low, and a prelinked library may just miss its place. */
START_TEST(symbols_are_found_with_a_small_load_bias)
{
	check_lookup((uintptr_t)&image + (uintptr_t)_i * 0x1000, true);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, symbols_are_found_wherever_a_binary_is_linked, 0,
	                    sizeof link_addresses / sizeof *link_addresses);
	tcase_add_loop_test(tests, symbols_are_found_with_a_small_load_bias, -1, 2);
}
