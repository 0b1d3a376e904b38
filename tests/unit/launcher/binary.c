#include "launcher/binary.h"
#include "tests/unit/suite.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

extern const ElfW(Ehdr) __ehdr_start;

#define LOADER "/lib/ld.so"
#define NAMES "\0malloc\0__asan_init"
enum { MALLOC = 1, ASAN_INIT = 8 };

struct file {
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;
	ElfW(Shdr) sections[2];
	ElfW(Sym) symbol;
	char loader[sizeof LOADER], names[sizeof NAMES];
};

static struct file file_with(unsigned name, int binding, bool defined)
{
	struct file file = {
		.header = __ehdr_start,
		.segment = { .p_type = PT_INTERP,
		             .p_offset = offsetof(struct file, loader),
		             .p_filesz = sizeof LOADER },
		.sections = { { .sh_type = SHT_DYNSYM,
		                .sh_offset = offsetof(struct file, symbol),
		                .sh_size = sizeof(ElfW(Sym)),
		                .sh_link = 1 },
		              { .sh_offset = offsetof(struct file, names), .sh_size = sizeof NAMES } },
		.symbol = { .st_name = name,
		            .st_info = ELF64_ST_INFO(binding, STT_FUNC),
		            .st_shndx = defined },
		.loader = LOADER,
		.names = NAMES,
	};

	file.header.e_phoff = offsetof(struct file, segment);
	file.header.e_phnum = 1;
	file.header.e_shoff = offsetof(struct file, sections);
	file.header.e_shnum = 2;
	return file;
}

static struct hl_executable parsed(struct file file)
{
	struct hl_executable binary;

	ck_assert(hl_executable_parse(&binary, &file, sizeof file));
	return binary;
}

START_TEST(malloc_counts_only_if_it_is_defined)
{
	ck_assert(parsed(file_with(MALLOC, STB_GLOBAL, true)).defines_malloc);
	ck_assert(!parsed(file_with(MALLOC, STB_GLOBAL, false)).defines_malloc);
}
END_TEST

START_TEST(weak_reference_is_no_sanitizer)
{
	ck_assert(parsed(file_with(ASAN_INIT, STB_GLOBAL, false)).has_sanitizer);
	ck_assert(!parsed(file_with(ASAN_INIT, STB_WEAK, false)).has_sanitizer);
}
END_TEST

/* Each in a block of its own size, so that AddressSanitizer sees a read past the end. */
START_TEST(cut_file_gives_only_what_it_holds)
{
	struct file file = file_with(MALLOC, STB_GLOBAL, true);
	struct hl_executable binary;

	for (size_t size = 1; size <= sizeof file; size++) {
		void *cut = malloc(size);
		memcpy(cut, &file, size);
		bool whole_loader = size >= offsetof(struct file, names);
		ck_assert_int_eq(hl_executable_parse(&binary, cut, size), whole_loader);
		ck_assert_str_eq(binary.loader, whole_loader ? LOADER : "");
		ck_assert_int_eq(binary.defines_malloc, size >= offsetof(struct file, names) + sizeof NAMES);
		free(cut);
	}
}
END_TEST

START_TEST(damage_anywhere_invents_nothing)
{
	struct hl_executable binary;

	for (size_t at = 0; at + 8 <= sizeof(struct file); at++) {
		for (size_t width = 1; width <= 8; width++) {
			struct file file = file_with(MALLOC, STB_GLOBAL, true);
			memset((char *)&file + at, 0xff, width);
			hl_executable_parse(&binary, &file, sizeof file);
			ck_assert(!binary.has_sanitizer && !binary.is_loader);
			ck_assert_uint_lt(strlen(binary.loader), sizeof file);
		}
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, malloc_counts_only_if_it_is_defined);
	tcase_add_test(tests, weak_reference_is_no_sanitizer);
	tcase_add_test(tests, cut_file_gives_only_what_it_holds);
	tcase_add_test(tests, damage_anywhere_invents_nothing);
}
