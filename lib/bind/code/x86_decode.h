/* x86_decode.h: the length of an x86-64 instruction, and how it depends on its own address. It knows the
 * legacy, VEX and EVEX encodings, but not XOP or APX. Threads: any. Signals: safe. */
#ifndef HL_BIND_CODE_X86_DECODE_H
#define HL_BIND_CODE_X86_DECODE_H

#include <stddef.h>
#include <stdint.h>

enum hl_x86_kind {
	HL_X86_PLAIN,
	HL_X86_PADDING, /* nop or int3 */
	HL_X86_EXIT,    /* a return, an indirect jump or ud2: it never goes on to the next instruction */
	HL_X86_INDIRECT_CALL,
	/* The direct branches. */
	HL_X86_CALL,
	HL_X86_JUMP,
	HL_X86_CONDITIONAL,
	HL_X86_RARE_BRANCH, /* loop, jrcxz or xbegin */
};

struct hl_x86_instruction {
	uint8_t size; /* 0 if it is unknown or cut off */
	uint8_t opcode;
	uint8_t displacement_at; /* the offset of a RIP-relative operand's four bytes, or 0 */
	enum hl_x86_kind kind;
	int32_t distance; /* from the instruction's end to its branch target or RIP-relative operand */
};

/* Reads at most `size` bytes. */
struct hl_x86_instruction hl_x86_decode(const void *code, size_t size);

#endif
