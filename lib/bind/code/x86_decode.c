#include "bind/code/x86_decode.h"

#include <stdbool.h>
#include <string.h>

enum { LONGEST = 15 };

/* What follows each opcode. A word is four bytes, or two after an operand-size prefix.
 *   .  nothing    m  ModRM             j  a branch's byte         p  it is a prefix
 *   b  a byte     B  ModRM and a byte  J  a branch's four bytes   r  it is a REX prefix
 *   w  a word     W  ModRM and a word  q  a word, or eight bytes  V  it is a VEX or EVEX prefix
 *   2  two bytes  t  ModRM, and for    a  an address              E  more of the opcode
 *   3  three         `test` a value                               x  unknown */
static const char one_byte_forms[] = "mmmmbwxxmmmmbwxE" /* 00 */
				     "mmmmbwxxmmmmbwxx" /* 10 */
				     "mmmmbwpxmmmmbwpx" /* 20 */
				     "mmmmbwpxmmmmbwpx" /* 30 */
				     "rrrrrrrrrrrrrrrr" /* 40 */
				     "................" /* 50 */
				     "xxVmppppwWbB...." /* 60 */
				     "jjjjjjjjjjjjjjjj" /* 70 */
				     "BWxBmmmmmmmmmmmm" /* 80 */
				     "..........x....." /* 90 */
				     "aaaa....bw......" /* a0 */
				     "bbbbbbbbqqqqqqqq" /* b0 */
				     "BB2.VVBW3.2..bx." /* c0 */
				     "mmmmxxx.mmmmmmmm" /* d0 */
				     "jjjjbbbbJJxj...." /* e0 */
				     "p.pp..tt......mm" /* f0 */;

static const char forms_after_0f[] = "mmmmx.....x.xm.B" /* 00 */
				     "mmmmmmmmmmmmmmmm" /* 10 */
				     "xxxxxxxxmmmmmmmm" /* 20 */
				     "......x.ExExxxxx" /* 30 */
				     "mmmmmmmmmmmmmmmm" /* 40 */
				     "mmmmmmmmmmmmmmmm" /* 50 */
				     "mmmmmmmmmmmmmmmm" /* 60 */
				     "BBBBmmm.xmxxmmmm" /* 70 */
				     "JJJJJJJJJJJJJJJJ" /* 80 */
				     "mmmmmmmmmmmmmmmm" /* 90 */
				     "...mBmmm...mBmmm" /* a0 */
				     "mmmmmmmmmmBmmmmm" /* b0 */
				     "mmBmBBBm........" /* c0 */
				     "mmmmmmmmmmmmmmmm" /* d0 */
				     "mmmmmmmmmmmmmmmm" /* e0 */
				     "mmmmmmmmmmmmmmmm" /* f0 */;

struct x86_reader {
	const uint8_t *code;
	size_t size, at;
	bool has_short_operand, has_short_address, has_repeat;
	uint8_t rex, modrm;
	unsigned name; /* the opcode, such as 0xe8 or 0x0f1f. 0 for the longer ones, none of which branches */
	struct hl_x86_instruction result;
};

/* Zeros follow the end, and `at` tells afterwards that it was passed. */
static uint8_t next_byte(struct x86_reader *d)
{
	return d->at++ < d->size ? d->code[d->at - 1] : 0;
}

static int32_t next_int32(struct x86_reader *d)
{
	int32_t value = 0;

	d->at += sizeof value;
	if (d->at <= d->size)
		memcpy(&value, d->code + d->at - sizeof value, sizeof value);
	return value;
}

/* Returns the first byte that is no legacy or REX prefix. */
static uint8_t read_prefixes(struct x86_reader *d)
{
	for (;;) {
		uint8_t byte = next_byte(d);
		if (one_byte_forms[byte] != 'p' && one_byte_forms[byte] != 'r')
			return byte;
		d->rex = one_byte_forms[byte] == 'r' ? byte : 0; /* it counts only as the last prefix */
		d->has_short_operand |= byte == 0x66;
		d->has_short_address |= byte == 0x67;
		d->has_repeat |= byte == 0xf3;
	}
}

static char read_vector_opcode(struct x86_reader *d, uint8_t prefix)
{
	uint8_t first = next_byte(d);
	bool is_evex = prefix == 0x62;
	unsigned map = prefix == 0xc5 ? 1 : first & (is_evex ? 0x0f : 0x1f);

	d->at += is_evex ? 2 : prefix == 0xc4;
	uint8_t opcode = d->result.opcode = next_byte(d);
	if (map == 1 && opcode == 0x77) /* vzeroupper */
		return '.';
	if (map == 3 || (map == 1 && forms_after_0f[opcode] == 'B'))
		return 'B';
	return map == 1 || map == 2 || (is_evex && (map == 5 || map == 6)) ? 'm' : 'x';
}

/* Returns the opcode's form. */
static char read_opcode(struct x86_reader *d)
{
	uint8_t byte = read_prefixes(d);

	if (one_byte_forms[byte] == 'V')
		return read_vector_opcode(d, byte);
	if (one_byte_forms[byte] != 'E') {
		d->name = d->result.opcode = byte;
		return one_byte_forms[byte];
	}
	byte = d->result.opcode = next_byte(d);
	if (forms_after_0f[byte] != 'E') {
		d->name = 0x0f00 | byte;
		return forms_after_0f[byte];
	}
	d->result.opcode = next_byte(d);
	return byte == 0x38 ? 'm' : 'B';
}

static void read_modrm(struct x86_reader *d)
{
	d->modrm = next_byte(d);
	unsigned mode = d->modrm >> 6, base = d->modrm & 7;

	if (mode == 0 && base == 5) {
		d->result.displacement_at = (uint8_t)d->at;
		d->result.distance = next_int32(d);
	} else if (mode != 3) {
		if (base == 4)
			base = next_byte(d) & 7; /* the SIB byte */
		d->at += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
	}
}

/* Some opcodes stand for a group of instructions, and three bits of ModRM select one. */
static unsigned selector(const struct x86_reader *d)
{
	return d->modrm >> 3 & 7;
}

/* False for an unknown instruction. */
static bool read_operands(struct x86_reader *d, char form)
{
	bool is_wide = d->rex & 8;
	size_t word = d->has_short_operand && !is_wide ? 2 : 4;

	if (form == 'm' || form == 'B' || form == 'W' || form == 't')
		read_modrm(d);
	if (d->name == 0xc7 && d->modrm == 0xf8) /* xbegin */
		form = 'J';
	switch (form) {
	case 'b':
	case 'B':
		d->at++;
		return true;
	case 'w':
	case 'W':
		d->at += word;
		return true;
	case '2':
	case '3':
		d->at += (size_t)(form - '0');
		return true;
	case 't':
		d->at += selector(d) > 1 ? 0 : d->name == 0xf6 ? 1 : word;
		return true;
	case 'q':
		d->at += is_wide ? 8 : word;
		return true;
	case 'a':
		d->at += d->has_short_address ? 4 : 8;
		return true;
	case 'j':
		d->result.distance = (next_byte(d) ^ 0x80) - 0x80;
		return true;
	case 'J':
		d->result.distance = next_int32(d);
		return word == 4; /* Intel and AMD disagree about the other size */
	default:
		return form != 'x' && !(d->name == 0x8f && selector(d)); /* XOP */
	}
}

static enum hl_x86_kind kind_of(const struct x86_reader *d, char form)
{
	switch (d->name) {
	case 0x90:
		return d->rex & 1 || d->has_repeat ? HL_X86_PLAIN : HL_X86_PADDING; /* xchg, pause or nop */
	case 0xcc:
	case 0x0f1f:
		return HL_X86_PADDING;
	case 0xc2:
	case 0xc3:
	case 0x0f0b:
		return HL_X86_EXIT;
	case 0xff:
		return selector(d) / 2 == 1   ? HL_X86_INDIRECT_CALL
		       : selector(d) / 2 == 2 ? HL_X86_EXIT
		                              : HL_X86_PLAIN;
	case 0xe8:
		return HL_X86_CALL;
	case 0xe9:
	case 0xeb:
		return HL_X86_JUMP;
	case 0xe0 ... 0xe3:
		return HL_X86_RARE_BRANCH;
	case 0xc7:
		return d->modrm == 0xf8 ? HL_X86_RARE_BRANCH : HL_X86_PLAIN;
	default:
		return form == 'j' || form == 'J' ? HL_X86_CONDITIONAL : HL_X86_PLAIN;
	}
}

struct hl_x86_instruction hl_x86_decode(const void *code, size_t size)
{
	struct x86_reader d = { .code = code, .size = size < LONGEST ? size : LONGEST };
	char form = read_opcode(&d);

	/* With an address-size prefix, a relative operand's address would be cut to 32 bits. */
	if (!read_operands(&d, form) || d.at > d.size || (d.result.displacement_at && d.has_short_address))
		return (struct hl_x86_instruction){ 0 };
	d.result.size = (uint8_t)d.at;
	d.result.kind = kind_of(&d, form);
	return d.result;
}
