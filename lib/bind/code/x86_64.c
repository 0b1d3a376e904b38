#include "bind/code/machine.h"

#ifdef __x86_64__

#include "bind/code/x86_decode.h"

#include <emmintrin.h>
#include <string.h>

static const char endbr64[HL_LANDING_PAD_SIZE] = "\xf3\x0f\x1e\xfa";

static uintptr_t target_of(const char *code, struct hl_x86_instruction instruction)
{
	return (uintptr_t)code + instruction.size + (uintptr_t)(intptr_t)instruction.distance;
}

static bool is_direct_branch(struct hl_x86_instruction instruction)
{
	return instruction.kind >= HL_X86_CALL;
}

static bool is_call(struct hl_x86_instruction instruction)
{
	return instruction.kind == HL_X86_CALL || instruction.kind == HL_X86_INDIRECT_CALL;
}

/* Whether the trampoline ends with it. A moved call returns to the function itself. */
static bool is_last(struct hl_x86_instruction instruction)
{
	return instruction.kind == HL_X86_EXIT || instruction.kind == HL_X86_JUMP || is_call(instruction);
}

struct hl_instruction hl_machine_decode(const char *code, size_t size)
{
	struct hl_x86_instruction instruction = hl_x86_decode(code, size);

	return (struct hl_instruction){ instruction.size,
		                        is_direct_branch(instruction) ? target_of(code, instruction) : 0,
		                        is_call(instruction) };
}

char *hl_machine_patch_site(const struct hl_detour *detour)
{
	bool has_pad = detour->size > sizeof endbr64 && memcmp(detour->code, endbr64, sizeof endbr64) == 0;

	return detour->code + (has_pad ? sizeof endbr64 : 0);
}

static bool has_shadow_stack(void)
{
	uintptr_t pointer = 0;

	__asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer)); /* rdsspq, or else a nop */
	return pointer;
}

/* A moved call pushes its old return address and jumps, so that unwinders find the function's own rules. A
 * shadow stack would take that for an attack. */
static bool can_move(const char *code, struct hl_x86_instruction instruction)
{
	if (instruction.kind == HL_X86_INDIRECT_CALL && memcmp(code, "\xff\x15", 2) != 0) /* call [rip+N] */
		return false;
	return instruction.size && instruction.kind != HL_X86_RARE_BRANCH &&
	       !(is_call(instruction) && has_shadow_stack());
}

/* Whether the bytes from `at` to `needed` are padding. Behind the function it must go on to an aligned
 * address, or it could be the nops with which the next function starts. */
static bool is_padded(const struct hl_detour *detour, const char *at, const char *needed, size_t readable)
{
	enum { ALIGNMENT = 8 };
	bool is_behind = needed > detour->code + detour->size;

	while (at < needed || (is_behind && (uintptr_t)at % ALIGNMENT)) {
		struct hl_x86_instruction instruction =
			hl_x86_decode(at, readable - (size_t)(at - detour->code));
		if (instruction.kind != HL_X86_PADDING)
			return false;
		at += instruction.size;
	}
	return true;
}

bool hl_machine_can_move(const struct hl_detour *detour, size_t readable, struct hl_span *reached)
{
	const char *at = hl_machine_patch_site(detour), *needed = at + HL_JUMP_SIZE;

	hl_span_include(reached, (uintptr_t)at);
	while (at < needed) {
		struct hl_x86_instruction instruction =
			hl_x86_decode(at, detour->size - (size_t)(at - detour->code));
		if (!can_move(at, instruction))
			return false;
		hl_span_include(reached, target_of(at, instruction));
		at += instruction.size;
		if (is_last(instruction))
			return is_padded(detour, at, needed, readable);
	}
	return true;
}

/* The `put` functions return the end of what they wrote. */
static char *put(char *out, const void *bytes, size_t size)
{
	return (char *)memcpy(out, bytes, size) + size;
}

/* An instruction that ends with the distance to `target`. */
static char *put_relative(char *out, const char *opcode, uintptr_t target)
{
	out = put(out, opcode, strlen(opcode));
	int32_t distance = (int32_t)(target - (uintptr_t)out - sizeof distance);
	return put(out, &distance, sizeof distance);
}

static uintptr_t put_constant(char *place, uintptr_t value)
{
	put(place, &value, sizeof value);
	return (uintptr_t)place;
}

static char *put_moved(char *out, const char *code, struct hl_x86_instruction instruction, char *constant)
{
	uintptr_t target = target_of(code, instruction);

	/* The processor predicts each return by the last call. Without a call here it would miss the return
	 * of every frame outside as well. So this calls over one byte, and then replaces the return address:
	 * call +1; int3; add rsp, 8; push [constant]. */
	if (is_call(instruction))
		out = put_relative(put(out, "\xe8\x01\0\0\0\xcc\x48\x83\xc4\x08", 10), "\xff\x35",
		                   put_constant(constant, (uintptr_t)code + instruction.size));
	switch (instruction.kind) {
	case HL_X86_CALL:
	case HL_X86_JUMP:
		return put_relative(out, "\xe9", target);
	case HL_X86_INDIRECT_CALL:
		return put_relative(out, "\xff\x25", target);
	case HL_X86_CONDITIONAL:
		return put_relative(out, (char[]){ 0x0f, (char)(0x80 | (instruction.opcode & 0x0f)), 0 },
		                    target);
	default: {
		char *end = put(out, code, instruction.size);
		int32_t distance = (int32_t)(target - (uintptr_t)end);
		if (instruction.displacement_at)
			put(out + instruction.displacement_at, &distance, sizeof distance);
		return end;
	}
	}
}

static void write_thunk(const struct hl_detour *detour, char *thunk)
{
	char *constants = thunk + HL_THUNK_SIZE - 2 * sizeof(uintptr_t);
	uintptr_t hook = (uintptr_t)detour->hook;
	/* movq xmm0, [context] */
	char *out =
		put_relative(thunk, "\xf3\x0f\x7e\x05", put_constant(constants, (uintptr_t)detour->context));

	if (HL_MIN(hook - (uintptr_t)out, (uintptr_t)out - hook) < HL_JUMP_REACH)
		put_relative(out, "\xe9", hook);
	else
		put_relative(out, "\xff\x25", put_constant(constants + sizeof hook, hook));
}

void *hl_machine_write_stub(const struct hl_detour *detour, char *stub)
{
	const char *site = hl_machine_patch_site(detour), *at = site;
	char *trampoline = stub + HL_THUNK_SIZE, *constant = stub + HL_STUB_SIZE - sizeof(uintptr_t);
	char *out = put(trampoline, endbr64, (size_t)(site - detour->code));

	write_thunk(detour, stub);
	while (at < site + HL_JUMP_SIZE) {
		struct hl_x86_instruction instruction =
			hl_x86_decode(at, detour->size - (size_t)(at - detour->code));
		if (at == detour->code && instruction.kind == HL_X86_JUMP)
			return (void *)target_of(at, instruction);
		out = put_moved(out, at, instruction, constant);
		at += instruction.size;
		if (is_last(instruction))
			return trampoline;
	}
	put_relative(out, "\xe9", (uintptr_t)at);
	return trampoline;
}

void hl_machine_encode_jump(char jump[HL_JUMP_SIZE], uintptr_t from, uintptr_t to)
{
	int32_t distance = (int32_t)(to - from - HL_JUMP_SIZE);

	put(put(jump, "\xe9", 1), &distance, sizeof distance);
}

int hl_machine_code_protection(struct hl_loaded_binary binary)
{
	(void)binary;
	return 0;
}

struct branch_search {
	const uint8_t *code;
	uintptr_t address;
	const uintptr_t *targets;
	size_t target_count;
	hl_branch_visitor *visit;
	void *context;
};

/* `at` is the offset of what may be the last byte of a branch's opcode. Four bytes follow it. */
static void try_branch(const struct branch_search *search, size_t at)
{
	bool is_conditional = at && search->code[at - 1] == 0x0f && (search->code[at] & 0xf0) == 0x80;
	int32_t distance;

	if (!is_conditional && (search->code[at] & 0xfe) != 0xe8)
		return;
	memcpy(&distance, search->code + at + 1, sizeof distance);
	for (size_t i = 0; i < search->target_count; i++) {
		if (search->address + at + HL_JUMP_SIZE + (uintptr_t)(intptr_t)distance ==
		    search->targets[i]) {
			search->visit(at - is_conditional, search->context);
			return;
		}
	}
}

static __m128i load(const uint8_t *bytes)
{
	return _mm_loadu_si128((const __m128i *)bytes);
}

static __m128i matches(__m128i bytes, uint8_t mask, uint8_t value)
{
	return _mm_cmpeq_epi8(_mm_and_si128(bytes, _mm_set1_epi8((char)mask)), _mm_set1_epi8((char)value));
}

/* Tries 16 offsets at once. Branches are too common to look at each. But from one stretch of code to the span
 * of the targets, the third byte of the distance has only a few values, and that rules most of them out. */
static void search_stretch(const struct branch_search *search, size_t start, size_t end,
                           struct hl_span targets)
{
	uintptr_t least = targets.low - (search->address + end + HL_JUMP_SIZE);
	uintptr_t spread = ((targets.high - targets.low + end - start) >> 16) + 1;
	__m128i first = _mm_set1_epi8((char)(least >> 16)), limit = _mm_set1_epi8((char)HL_MIN(spread, 255));

	for (size_t at = start; at < end; at += sizeof(__m128i)) {
		const uint8_t *code = search->code + at;
		__m128i conditional = matches(load(code - 1), 0xff, 0x0f) & matches(load(code), 0xf0, 0x80);
		__m128i third = _mm_sub_epi8(load(code + 3), first);
		__m128i is_near = _mm_cmpeq_epi8(_mm_min_epu8(third, limit), third);
		for (int found = _mm_movemask_epi8((matches(load(code), 0xfe, 0xe8) | conditional) & is_near);
		     found; found &= found - 1)
			try_branch(search, at + (size_t)__builtin_ctz((unsigned)found));
	}
}

void hl_branches_find(const char *code, size_t size, uintptr_t address, const uintptr_t *targets,
                      size_t target_count, hl_branch_visitor *visit, void *context)
{
	enum { STRETCH = 32 << 10 };
	struct branch_search search = {
		(const uint8_t *)code, address, targets, target_count, visit, context
	};
	struct hl_span span = { UINTPTR_MAX, 0 };

	if (size < HL_JUMP_SIZE || !target_count)
		return;
	for (size_t i = 0; i < target_count; i++)
		hl_span_include(&span, targets[i]);
	size_t last = size - HL_JUMP_SIZE, rest = 1 + last - last % sizeof(__m128i);
	try_branch(&search, 0);
	for (size_t at = 1; at < rest; at += STRETCH)
		search_stretch(&search, at, HL_MIN(at + STRETCH, rest), span);
	for (size_t at = rest; at <= last; at++)
		try_branch(&search, at);
}

#endif
