#include "report/symbols/returned_string.h"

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

/* Passes the instruction if it is next, and copies its operand. */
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

const char *hl_returned_string(Elf *elf, uint64_t function)
{
	struct code code = { .address = function };
	GElf_Ehdr header;
	size_t size;

	code.bytes = hl_elf_constant_bytes(elf, function, &code.size);
	if (!code.bytes || !gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
		return NULL;
	take(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	take(&code, "\x55");             /* push %rbp */
	take(&code, "\x48\x89\xe5");     /* mov %rsp, %rbp */
	uint64_t address = take_load(&code, header.e_type != ET_EXEC);
	take(&code, "\x48\x89\xe5"); /* GCC may schedule it after the load */
	take(&code, "\x5d");         /* pop %rbp */
	if (!address || !take(&code, "\xc3") /* ret */)
		return NULL;
	const unsigned char *string = hl_elf_constant_bytes(elf, address, &size);
	return string && memchr(string, '\0', size) ? (const char *)string : NULL;
}
