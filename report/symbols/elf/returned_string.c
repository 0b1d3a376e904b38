#include "report/symbols/elf/returned_string.h"

#include <string.h>

struct code {
	const unsigned char *bytes;
	size_t size;
	uint64_t address;
};

static void advance(struct code *code, size_t size)
{
	code->bytes += size;
	code->size -= size;
	code->address += size;
}

/* If the code goes on with this instruction, skips it and copies its operand. */
static bool take_with(struct code *code, const char *opcode, void *operand, size_t operand_size)
{
	size_t size = strlen(opcode);

	if (code->size < size + operand_size || memcmp(code->bytes, opcode, size) != 0)
		return false;
	if (operand)
		memcpy(operand, code->bytes + size, operand_size);
	advance(code, size + operand_size);
	return true;
}

static bool take(struct code *code, const char *opcode)
{
	return take_with(code, opcode, NULL, 0);
}

/* The address that the next instruction puts in rax, or 0. */
static uint64_t take_load(struct code *code, bool position_independent)
{
	uint64_t address = 0;
	int32_t offset;

	if (take_with(code, "\x48\x8d\x05", &offset, sizeof offset)) /* lea offset(%rip), %rax */
		return code->address + (uint64_t)(int64_t)offset;
	if (!position_independent && (take_with(code, "\xb8", &address, 4) ||         /* mov $address, %eax */
	                              take_with(code, "\x48\xc7\xc0", &address, 4) || /* mov $address, %rax */
	                              take_with(code, "\x48\xb8", &address, 8))) /* movabs $address, %rax */
		return address;
	return 0;
}

/* The follow_* functions give the address that the code returns, or 0. */
static uint64_t follow_x86_64(struct code code, bool position_independent)
{
	take(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	take(&code, "\x55");             /* push %rbp */
	take(&code, "\x48\x89\xe5");     /* mov %rsp, %rbp */
	uint64_t address = take_load(&code, position_independent);
	take(&code, "\x48\x89\xe5"); /* mov %rsp, %rbp, which GCC may put after the load */
	take(&code, "\x5d");         /* pop %rbp */
	return take(&code, "\xc3") /* ret */ ? address : 0;
}

static uint64_t follow_aarch64(struct code code)
{
	static const uint32_t ret = 0xd65f03c0, adr_x0 = 0x10000000, add_to_x0 = 0x91000000,
			      hint = 0xd503201f;
	static const uint32_t push_frame = 0xa9bf7bfd, set_frame = 0x910003fd, pop_frame = 0xa8c17bfd;
	enum { MOST_INSTRUCTIONS = 10 };
	uint64_t address = 0;
	bool is_loaded = false;
	uint32_t word;

	for (int i = 0; i < MOST_INSTRUCTIONS && take_with(&code, "", &word, sizeof word); i++) {
		uint64_t here = code.address - sizeof word, page_bits = word >> 31 ? 12 : 0;
		int64_t offset = (int64_t)((word >> 5 & 0x3ffff) << 2 | (word >> 29 & 3)) -
		                 (word >> 23 & 1 ? 1 << 20 : 0);
		if (word == ret)
			return address;
		bool loads = (word & 0x1f00001f) == adr_x0; /* or adrp */
		is_loaded |= loads;
		if (loads)
			address = ((here >> page_bits) + (uint64_t)offset) << page_bits;
		else if ((word & 0xffc003ff) == add_to_x0 && is_loaded)
			address += word >> 10 & 0xfff;
		else if ((word & 0xfffff01f) != hint && word != push_frame && word != set_frame &&
		         word != pop_frame)
			break;
	}
	return 0;
}

const char *hl_returned_string(Elf *elf, uint64_t function)
{
	struct code code = { .address = function };
	GElf_Ehdr header;
	size_t size;

	code.bytes = hl_elf_constant_bytes(elf, function, &code.size);
	if (!code.bytes || !gelf_getehdr(elf, &header))
		return NULL;
	uint64_t address = header.e_machine == EM_X86_64    ? follow_x86_64(code, header.e_type != ET_EXEC)
	                   : header.e_machine == EM_AARCH64 ? follow_aarch64(code)
	                                                    : 0;
	const unsigned char *string = address ? hl_elf_constant_bytes(elf, address, &size) : NULL;
	return string && memchr(string, '\0', size) ? (const char *)string : NULL;
}
