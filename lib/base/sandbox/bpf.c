#include "base/sandbox/bpf.h"

#include <stdbool.h>
#include <string.h>

/* False for a division by zero, or an operation that seccomp does not have. */
static bool calculate(unsigned operation, uint32_t *a, uint32_t operand)
{
	switch (operation) {
	case BPF_ADD:
		*a += operand;
		return true;
	case BPF_SUB:
		*a -= operand;
		return true;
	case BPF_MUL:
		*a *= operand;
		return true;
	case BPF_DIV:
		*a = operand ? *a / operand : 0;
		return operand;
	case BPF_AND:
		*a &= operand;
		return true;
	case BPF_OR:
		*a |= operand;
		return true;
	case BPF_XOR:
		*a ^= operand;
		return true;
	case BPF_LSH:
		*a <<= operand % 32;
		return true;
	case BPF_RSH:
		*a >>= operand % 32;
		return true;
	case BPF_NEG:
		*a = -*a;
		return true;
	default:
		return false;
	}
}

static uint32_t jump_distance(struct sock_filter step, uint32_t a, uint32_t operand)
{
	switch (BPF_OP(step.code)) {
	case BPF_JEQ:
		return a == operand ? step.jt : step.jf;
	case BPF_JGT:
		return a > operand ? step.jt : step.jf;
	case BPF_JGE:
		return a >= operand ? step.jt : step.jf;
	case BPF_JSET:
		return a & operand ? step.jt : step.jf;
	default:
		return step.k;
	}
}

uint32_t hl_bpf_run(const struct sock_filter *program, size_t length, const struct seccomp_data *call,
                    size_t known_size)
{
	uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = { 0 };

	for (size_t at = 0; at < length; at++) {
		struct sock_filter step = program[at];
		uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
		uint32_t *slot = &memory[step.k % BPF_MEMWORDS];
		uint32_t *loaded = BPF_CLASS(step.code) == BPF_LDX ? &x : &a;

		switch (BPF_CLASS(step.code)) {
		case BPF_LD:
		case BPF_LDX:
			if (BPF_MODE(step.code) == BPF_MEM)
				*loaded = *slot;
			else if (BPF_MODE(step.code) != BPF_ABS)
				*loaded = BPF_MODE(step.code) == BPF_LEN ? sizeof *call : step.k;
			else if (step.k + sizeof a <= known_size)
				memcpy(loaded, (const char *)call + step.k, sizeof a);
			else
				return known_size < sizeof *call ? SECCOMP_RET_ALLOW : SECCOMP_RET_KILL;
			break;
		case BPF_ST:
			*slot = a;
			break;
		case BPF_STX:
			*slot = x;
			break;
		case BPF_ALU:
			if (!calculate(BPF_OP(step.code), &a, operand))
				return SECCOMP_RET_KILL;
			break;
		case BPF_JMP:
			at += jump_distance(step, a, operand);
			break;
		case BPF_RET:
			return BPF_RVAL(step.code) == BPF_A ? a : step.k;
		default:
			if (BPF_MISCOP(step.code) == BPF_TAX)
				x = a;
			else
				a = x;
		}
	}
	return SECCOMP_RET_KILL;
}
