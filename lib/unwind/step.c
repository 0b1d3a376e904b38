#include "unwind/step.h"

#include "unwind/aarch64.h"

/* The operations that compilers, linkers and glibc put in unwind information. */
enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08,
	OP_CONST8S = 0x0f,
	OP_CONSTU = 0x10,
	OP_CONSTS = 0x11,
	OP_DROP = 0x13,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_MUL = 0x1e,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_GE = 0x2a,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
};

enum { MAX_OPERANDS = 8 };

struct evaluation {
	struct hl_step *step;
	struct hl_stack_bounds *bounds;
	uintptr_t cfa, last_address;
	uintptr_t operands[MAX_OPERANDS];
	unsigned operand_count;
	bool failed;
};

static uintptr_t load(struct evaluation *e, uintptr_t address)
{
	uintptr_t value = 0;

	e->failed = e->failed || !hl_bounds_read(e->bounds, address, &value);
	if (e->step->word_count < HL_STEP_WORDS)
		e->step->words[e->step->word_count] = (struct hl_stack_word){ address, value };
	e->step->word_count++;
	e->last_address = address;
	return value;
}

static uintptr_t register_value(struct evaluation *e, uint64_t number)
{
	const struct hl_registers *registers = &e->step->registers;

	if (number == HL_DWARF_SP || number == HL_DWARF_FP)
		return number == HL_DWARF_SP ? registers->sp : registers->fp;
#if HL_CPU_LINKS
	enum { DWARF_VECTOR_WORDS = 46 };
	uintptr_t value = number == HL_DWARF_RETURN      ? registers->link
	                  : number == DWARF_VECTOR_WORDS ? hl_aarch64_vector_words()
	                                                 : 0;
#else
	uintptr_t value = number == HL_DWARF_RETURN ? registers->pc : 0;
#endif
	e->failed |= !value;
	return value;
}

static void push(struct evaluation *e, uintptr_t value)
{
	e->failed |= e->operand_count == MAX_OPERANDS;
	if (!e->failed)
		e->operands[e->operand_count++] = value;
}

static uintptr_t pop(struct evaluation *e)
{
	e->failed |= e->operand_count == 0;
	return e->failed ? 0 : e->operands[--e->operand_count];
}

static uintptr_t combine(struct evaluation *e, unsigned code)
{
	uintptr_t right = pop(e), left = pop(e);

	switch (code) {
	case OP_AND:
		return left & right;
	case OP_MINUS:
		return left - right;
	case OP_MUL:
		return left * right;
	case OP_PLUS:
		return left + right;
	case OP_SHL:
		return right < 64 ? left << right : 0;
	case OP_GE:
		return (intptr_t)left >= (intptr_t)right;
	default:
		e->failed = true;
		return 0;
	}
}

static void operate(struct evaluation *e, struct hl_dwarf *in, unsigned code)
{
	if (code >= OP_BREG0 && code <= OP_BREG31) {
		push(e, register_value(e, code - OP_BREG0) + (uintptr_t)hl_dwarf_sleb(in));
	} else if (code == OP_BREGX) {
		uintptr_t base = register_value(e, hl_dwarf_uleb(in));
		push(e, base + (uintptr_t)hl_dwarf_sleb(in));
	} else if (code >= OP_LIT0 && code <= OP_LIT31) {
		push(e, code - OP_LIT0);
	} else if (code >= OP_CONST1U && code <= OP_CONST8S) {
		size_t size = (size_t)1 << (code - OP_CONST1U) / 2;
		push(e, code % 2 ? (uintptr_t)hl_dwarf_signed(in, size) : hl_dwarf_unsigned(in, size));
	} else if (code == OP_CONSTU || code == OP_CONSTS) {
		push(e, hl_dwarf_leb(in, code == OP_CONSTS));
	} else if (code == OP_PLUS_UCONST) {
		push(e, pop(e) + hl_dwarf_uleb(in));
	} else if (code == OP_DEREF) {
		push(e, load(e, pop(e)));
	} else if (code == OP_DROP) {
		pop(e);
	} else {
		push(e, combine(e, code));
	}
}

static uintptr_t run_expression(struct evaluation *e, const struct hl_cfi_value *value)
{
	struct hl_dwarf in = { value->expression, value->expression + value->expression_size, false };

	e->operand_count = 0;
	push(e, e->cfa);
	while (in.at < in.end && !in.failed && !e->failed)
		operate(e, &in, (unsigned)hl_dwarf_unsigned(&in, 1));
	e->failed |= in.failed;
	return pop(e);
}

static uintptr_t evaluate(struct evaluation *e, const struct hl_cfi_value *value)
{
	switch (value->how) {
	case HL_CFI_AT_OFFSET:
		return load(e, e->cfa + (uintptr_t)value->offset);
	case HL_CFI_IS_OFFSET:
		return e->cfa + (uintptr_t)value->offset;
	case HL_CFI_IS_REGISTER:
		return register_value(e, value->base) + (uintptr_t)value->offset;
	case HL_CFI_AT_EXPRESSION:
		return load(e, run_expression(e, value));
	case HL_CFI_IS_EXPRESSION:
		return run_expression(e, value);
	default:
		e->failed = true;
		return 0;
	}
}

bool hl_step_by_row(struct hl_step *step, const struct hl_cfi_row *row, struct hl_stack_bounds *bounds)
{
	struct evaluation e = { .step = step, .bounds = bounds };
	struct hl_registers caller = step->registers;

	step->word_count = 0;
	caller.sp = e.cfa = evaluate(&e, &row->cfa);
	e.last_address = 0;
	caller.pc = hl_cpu_unsigned(HL_CPU_LINKS && row->return_address.how == HL_CFI_UNCHANGED
	                                    ? register_value(&e, HL_DWARF_RETURN)
	                                    : evaluate(&e, &row->return_address));
	step->pc_address = e.last_address;
#if HL_CPU_LINKS
	caller.link = row->link.how == HL_CFI_UNCHANGED ? 0 : evaluate(&e, &row->link);
#endif
	if (e.failed)
		return false;
	/* A frame pointer that cannot be recovered matters only if some caller uses it. The 0 stops the walk
	 * at that caller. */
	if (row->frame_pointer.how != HL_CFI_UNCHANGED)
		caller.fp = evaluate(&e, &row->frame_pointer);
	if (e.failed)
		caller.fp = 0;
	step->registers = caller;
	return true;
}
