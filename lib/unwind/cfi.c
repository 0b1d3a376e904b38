#include "unwind/cfi.h"

enum {
	CFA_NOP = 0x00,
	CFA_SET_LOC = 0x01,
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2 = 0x03,
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REGISTER = 0x09,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_REGISTER = 0x0d,
	CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_EXTENDED_SF = 0x11,
	CFA_DEF_CFA_SF = 0x12,
	CFA_DEF_CFA_OFFSET_SF = 0x13,
	CFA_VAL_OFFSET = 0x14,
	CFA_VAL_OFFSET_SF = 0x15,
	CFA_VAL_EXPRESSION = 0x16,
	CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
	CFA_GNU_ARGS_SIZE = 0x2e,
	/* These three hold an operand in their low six bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

enum { MAX_REMEMBERED = 6 };

struct cfi_machine {
	const struct hl_fde *fde;
	uintptr_t location;
	struct hl_cfi_row row, initial, remembered[MAX_REMEMBERED];
	unsigned remembered_count;
	int64_t cfa_offset; /* outlives an expression, for a later CFA_DEF_CFA_REGISTER */
	struct hl_cfi_value ignored;
};

static struct hl_cfi_value *column(struct cfi_machine *machine, struct hl_cfi_row *row, uint64_t number)
{
	if (number == machine->fde->return_register)
		return &row->return_address;
	return number == HL_DWARF_FP ? &row->frame_pointer : &machine->ignored;
}

static struct hl_cfi_value with_offset(enum hl_cfi_how how, int64_t offset)
{
	return (struct hl_cfi_value){ .how = how, .offset = offset };
}

static struct hl_cfi_value in_register(uint64_t number, int64_t offset)
{
	return (struct hl_cfi_value){ .how = HL_CFI_IS_REGISTER,
		                      .base = number > UINT8_MAX ? UINT8_MAX : (uint8_t)number,
		                      .offset = offset };
}

static struct hl_cfi_value read_expression(struct hl_dwarf *in, enum hl_cfi_how how)
{
	uint32_t size = (uint32_t)hl_dwarf_uleb(in);

	return (struct hl_cfi_value){ .how = how,
		                      .expression_size = size,
		                      .expression = hl_dwarf_skip(in, size) };
}

static int64_t read_factored(const struct cfi_machine *machine, struct hl_dwarf *in, bool is_signed)
{
	return (int64_t)(hl_dwarf_leb(in, is_signed) * (uint64_t)machine->fde->data_factor);
}

/* The instructions that say where register `number` is. */
static void define_register(struct cfi_machine *machine, struct hl_dwarf *in, unsigned code, uint64_t number)
{
	struct hl_cfi_value *value = column(machine, &machine->row, number);

	switch (code) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		*value = with_offset(HL_CFI_AT_OFFSET,
		                     read_factored(machine, in, code == CFA_OFFSET_EXTENDED_SF));
		break;
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		*value = with_offset(HL_CFI_IS_OFFSET, read_factored(machine, in, code == CFA_VAL_OFFSET_SF));
		break;
	case CFA_RESTORE_EXTENDED:
		*value = *column(machine, &machine->initial, number);
		break;
	case CFA_UNDEFINED:
	case CFA_SAME_VALUE:
		*value = with_offset(code == CFA_UNDEFINED ? HL_CFI_UNDEFINED : HL_CFI_UNCHANGED, 0);
		break;
	case CFA_REGISTER:
		*value = in_register(hl_dwarf_uleb(in), 0);
		break;
	case CFA_EXPRESSION:
	case CFA_VAL_EXPRESSION:
		*value = read_expression(in, code == CFA_EXPRESSION ? HL_CFI_AT_EXPRESSION
		                                                    : HL_CFI_IS_EXPRESSION);
		break;
	default:
		in->failed = true;
	}
}

static void define_cfa(struct cfi_machine *machine, struct hl_dwarf *in, unsigned code)
{
	struct hl_cfi_value *cfa = &machine->row.cfa;
	bool has_register = code != CFA_DEF_CFA_OFFSET && code != CFA_DEF_CFA_OFFSET_SF;
	uint64_t number = has_register ? hl_dwarf_uleb(in) : cfa->base;

	if (code == CFA_DEF_CFA || code == CFA_DEF_CFA_OFFSET)
		machine->cfa_offset = (int64_t)hl_dwarf_uleb(in);
	else if (code != CFA_DEF_CFA_REGISTER)
		machine->cfa_offset = read_factored(machine, in, true);
	if (has_register || cfa->how == HL_CFI_IS_REGISTER)
		*cfa = in_register(number, machine->cfa_offset);
}

static void execute(struct cfi_machine *machine, struct hl_dwarf *in, unsigned code)
{
	switch (code) {
	/* Whether a return address is signed does not matter: any signature is taken off. */
	case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
	case CFA_AARCH64_NEGATE_RA_STATE:
	case CFA_NOP:
		break;
	case CFA_GNU_ARGS_SIZE:
		hl_dwarf_uleb(in);
		break;
	case CFA_SET_LOC:
		machine->location = hl_eh_frame_address(in, machine->fde->address_encoding);
		break;
	case CFA_ADVANCE_LOC1:
	case CFA_ADVANCE_LOC2:
	case CFA_ADVANCE_LOC4:
		machine->location +=
			hl_dwarf_unsigned(in, 1U << (code - CFA_ADVANCE_LOC1)) * machine->fde->code_factor;
		break;
	case CFA_REMEMBER_STATE:
		in->failed |= machine->remembered_count == MAX_REMEMBERED;
		if (!in->failed)
			machine->remembered[machine->remembered_count++] = machine->row;
		break;
	case CFA_RESTORE_STATE:
		in->failed |= machine->remembered_count == 0;
		if (!in->failed)
			machine->row = machine->remembered[--machine->remembered_count];
		if (machine->row.cfa.how == HL_CFI_IS_REGISTER)
			machine->cfa_offset = machine->row.cfa.offset;
		break;
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_REGISTER:
	case CFA_DEF_CFA_OFFSET:
	case CFA_DEF_CFA_OFFSET_SF:
		define_cfa(machine, in, code);
		break;
	case CFA_DEF_CFA_EXPRESSION:
		machine->row.cfa = read_expression(in, HL_CFI_IS_EXPRESSION);
		break;
	default:
		define_register(machine, in, code, hl_dwarf_uleb(in));
	}
}

static bool run(struct cfi_machine *machine, struct hl_dwarf in, uintptr_t address)
{
	while (!in.failed && in.at < in.end && machine->location <= address) {
		unsigned code = (unsigned)hl_dwarf_unsigned(&in, 1), operand = code & 0x3f;

		if (code >= CFA_RESTORE)
			define_register(machine, &in, CFA_RESTORE_EXTENDED, operand);
		else if (code >= CFA_OFFSET)
			define_register(machine, &in, CFA_OFFSET_EXTENDED, operand);
		else if (code >= CFA_ADVANCE_LOC)
			machine->location += operand * machine->fde->code_factor;
		else
			execute(machine, &in, code);
	}
	return !in.failed;
}

bool hl_cfi_row_at(const struct hl_fde *fde, uintptr_t address, struct hl_cfi_row *row)
{
	struct cfi_machine machine = { .fde = fde, .location = fde->start };

	if (!run(&machine, fde->common_instructions, address))
		return false;
	machine.initial = machine.row;
	if (!run(&machine, fde->instructions, address))
		return false;
	*row = machine.row;
	return row->cfa.how != HL_CFI_UNCHANGED;
}
