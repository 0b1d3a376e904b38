/* Stubs use x16 as scratch. Any call may change it, and `br x16` may land where a call may. */
#include "bind/code/machine.h"

#ifdef __aarch64__

#include <string.h>
#include <sys/auxv.h>

enum { WORD = 4, X16 = 16, REGISTER_MASK = 31 };

static const uint32_t B = 0x14000000, BR_X16 = 0xd61f0200, LDR_X_LITERAL = 0x58000000,
		      LDR_D_LITERAL = 0x5c000000;
static const uint32_t PACIASP = 0xd503233f, PACIBSP = 0xd503237f, PAC_TO_AUT = 0x80;

enum kind { PLAIN, UNMOVABLE, JUMP, CALL, CONDITIONAL, ADR, ADRP, LOAD };

/* The first row that matches an instruction describes it. An offset of `bits` bits starts at bit `shift`. */
static const struct form {
	uint32_t mask, value;
	enum kind kind;
	uint8_t shift, bits;
} forms[] = {
	{ 0xfc000000, 0x14000000, JUMP, 0, 26 },
	{ 0xfc000000, 0x94000000, CALL, 0, 26 },
	{ 0xff000000, 0x54000000, CONDITIONAL, 5, 19 }, /* b.cond */
	{ 0x7e000000, 0x34000000, CONDITIONAL, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, CONDITIONAL, 5, 14 }, /* tbz, tbnz */
	{ 0x7e000000, 0x74000000, CONDITIONAL, 5, 9 },  /* cb<cond> */
	{ 0x9f000000, 0x10000000, ADR, 5, 19 },
	{ 0x9f000000, 0x90000000, ADRP, 5, 19 },
	{ 0xfb000000, 0xd8000000, UNMOVABLE, 0, 0 }, /* prfm of a literal */
	{ 0x3b000000, 0x18000000, LOAD, 5, 19 },
	{ 0xffffffff, 0xd50324ff, UNMOVABLE, 0, 0 }, /* pacm, which makes a signature depend on the address */
	{ 0xfffffbff, 0xdac1a3fe, UNMOVABLE, 0, 0 }, /* paciasppc and pacibsppc, whose signatures do */
	{ 0xffc00000, 0xd5000000, PLAIN, 0, 0 },     /* hints, barriers and system registers */
	{ 0xffbffc1f, 0xd61f0000, PLAIN, 0, 0 },     /* br, ret */
	{ 0x1c000000, 0x14000000, UNMOVABLE, 0, 0 }, /* other branches, and traps */
	{ 0x1a000000, 0x00000000, UNMOVABLE, 0, 0 }, /* reserved, and SME or SVE */
	{ 0, 0, PLAIN, 0, 0 },
};

static uint32_t word_at(const char *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof word);
	return word;
}

static const struct form *form_of(uint32_t word)
{
	const struct form *form = forms;

	while ((word & form->mask) != form->value)
		form++;
	return form;
}

static uintptr_t offset_in(uint32_t word, unsigned shift, unsigned bits)
{
	return (uintptr_t)(intptr_t)((int32_t)(word << (32 - shift - bits)) >> (32 - bits)) * WORD;
}

/* The address that the instruction refers to, or its own. */
static uintptr_t target_of(const char *code)
{
	uint32_t word = word_at(code);
	const struct form *form = form_of(word);
	uintptr_t offset = form->bits ? offset_in(word, form->shift, form->bits) : 0;

	if (form->kind == ADR || form->kind == ADRP)
		offset += word >> 29 & 3;
	return form->kind == ADRP ? ((uintptr_t)code & ~0xfffUL) + (offset << 12) : (uintptr_t)code + offset;
}

struct hl_instruction hl_machine_decode(const char *code, size_t size)
{
	if (size < WORD)
		return (struct hl_instruction){ 0 };
	enum kind kind = form_of(word_at(code))->kind;
	bool is_branch = kind == JUMP || kind == CALL || kind == CONDITIONAL;
	return (struct hl_instruction){ WORD, is_branch ? target_of(code) : 0, kind == CALL };
}

/* These sign the return address, and are landing pads as well. */
static bool is_signing(uint32_t word)
{
	return word == PACIASP || word == PACIBSP;
}

char *hl_machine_patch_site(const struct hl_detour *detour)
{
	uint32_t first = detour->size > WORD ? word_at(detour->code) : 0;
	bool is_bti = (first & 0xffffff3f) == 0xd503241f;

	return detour->code + (is_bti || is_signing(first) ? HL_LANDING_PAD_SIZE : 0);
}

/* A call is refused: a function that makes one before it has saved its return address cannot return. */
bool hl_machine_can_move(const struct hl_detour *detour, size_t readable, struct hl_span *reached)
{
	const char *site = hl_machine_patch_site(detour);

	if ((uintptr_t)site % WORD || (size_t)(site + WORD - detour->code) > HL_MIN(detour->size, readable))
		return false;
	enum kind kind = form_of(word_at(site))->kind;
	hl_span_include(reached, (uintptr_t)site);
	if (kind == JUMP || kind == CONDITIONAL)
		hl_span_include(reached, target_of(site));
	return kind != UNMOVABLE && kind != CALL &&
	       !(kind == LOAD && target_of(site) - (uintptr_t)site < WORD);
}

/* The `put` functions return the end of what they wrote. */
static char *put(char *out, uint32_t word)
{
	return (char *)memcpy(out, &word, sizeof word) + sizeof word;
}

void hl_machine_encode_jump(char jump[HL_JUMP_SIZE], uintptr_t from, uintptr_t to)
{
	put(jump, B | (uint32_t)((to - from) / WORD & 0x03ffffff));
}

static char *put_jump(char *out, uintptr_t target)
{
	hl_machine_encode_jump(out, (uintptr_t)out, target);
	return out + WORD;
}

/* Stores `value` at `constant`, further on in the stub, and puts an instruction that loads it. */
static char *put_load(char *out, uint32_t load, char *constant, uintptr_t value)
{
	memcpy(constant, &value, sizeof value);
	return put(out, load | (uint32_t)(constant - out) / WORD << 5);
}

/* The load from [x16] that matches a load of a literal. */
static uint32_t load_through_x16(uint32_t word)
{
	static const uint32_t loads[2][3] = { { 0xb9400000, 0xf9400000, 0xb9800000 },   /* w, x, signed w */
		                              { 0xbd400000, 0xfd400000, 0x3dc00000 } }; /* s, d, q */

	return loads[word >> 26 & 1][word >> 30] | X16 << 5 | (word & REGISTER_MASK);
}

static void write_trampoline(const char *site, char *out, char *constant)
{
	uint32_t word = word_at(site);
	const struct form *form = form_of(word);
	uintptr_t target = target_of(site), next = (uintptr_t)site + WORD;

	switch (form->kind) {
	case JUMP:
		put_jump(out, target);
		return;
	case CONDITIONAL: /* it cannot reach far, so it skips one jump and lands on another */
		out = put(out, (word & ~(((1U << form->bits) - 1) << form->shift)) | 2U << form->shift);
		put_jump(put_jump(out, next), target);
		return;
	case ADR:
	case ADRP:
		out = put_load(out, LDR_X_LITERAL | (word & REGISTER_MASK), constant, target);
		break;
	case LOAD:
		out = put(put_load(out, LDR_X_LITERAL | X16, constant, target), load_through_x16(word));
		break;
	default:
		out = put(out, word);
	}
	put_jump(out, next);
}

static void write_thunk(const struct hl_detour *detour, char *out, char *constants)
{
	uintptr_t hook = (uintptr_t)detour->hook;

	out = put_load(out, LDR_D_LITERAL, constants, (uintptr_t)detour->context);
	if (HL_MIN(hook - (uintptr_t)out, (uintptr_t)out - hook) < HL_JUMP_REACH)
		put_jump(out, hook);
	else
		put(put_load(out, LDR_X_LITERAL | X16, constants + sizeof hook, hook), BR_X16);
}

/* Stubs need no landing pads, since their pages are not guarded. */
void *hl_machine_write_stub(const struct hl_detour *detour, char *stub)
{
	const char *site = hl_machine_patch_site(detour);
	char *trampoline = stub + HL_THUNK_SIZE;
	uint32_t first = word_at(detour->code);
	/* The hook needs a plain return address. So the thunk takes the signature off, and the trampoline
	 * signs anew. */
	bool is_signed = site != detour->code && is_signing(first);

	write_thunk(detour, is_signed ? put(stub, first | PAC_TO_AUT) : stub,
	            trampoline - 2 * sizeof(uintptr_t));
	write_trampoline(site, is_signed ? put(trampoline, first) : trampoline,
	                 stub + HL_STUB_SIZE - sizeof(uintptr_t));
	return trampoline;
}

/* The loader guards the code of a binary whose first property says that it has landing pads. */
int hl_machine_code_protection(struct hl_loaded_binary binary)
{
	enum {
		PROPERTY_SEGMENT = 0x6474e553,
		HAS_BTI = 1 << 17,
		GUARDED = 0x10
	}; /* older headers lack them */
	const uint32_t features = 0xc0000000;
	const struct {
		ElfW(Nhdr) header;
		char name[4];
		uint32_t type, size, bits;
	} * note;

	for (size_t i = 0; i < binary.header_count && getauxval(AT_HWCAP2) & HAS_BTI; i++) {
		note = (const void *)(binary.map->l_addr + binary.headers[i].p_vaddr);
		if (binary.headers[i].p_type == PROPERTY_SEGMENT && binary.headers[i].p_memsz >= sizeof *note)
			return note->type == features && note->bits & 1 ? GUARDED : 0;
	}
	return 0;
}

void hl_branches_find(const char *code, size_t size, uintptr_t address, const uintptr_t *targets,
                      size_t target_count, hl_branch_visitor *visit, void *context)
{
	struct hl_span span = { UINTPTR_MAX, 0 };

	for (size_t i = 0; i < target_count; i++)
		hl_span_include(&span, targets[i]);
	for (size_t at = -address % WORD; at + WORD <= size; at += WORD) {
		uint32_t word = word_at(code + at);
		uintptr_t target = address + at + offset_in(word, 0, 26);
		/* The span comes first because it is rarely hit, so that the processor predicts the test. */
		if (HL_LIKELY(target - span.low >= span.high - span.low) || (word & 0x7c000000) != B)
			continue;
		for (size_t i = 0; i < target_count; i++) {
			if (targets[i] == target) {
				visit(at, context);
				break;
			}
		}
	}
}

#endif
