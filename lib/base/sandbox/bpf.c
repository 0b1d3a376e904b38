#include "base/sandbox/bpf.h"

#include <string.h>

/* -1 for a division by zero, or an operation that seccomp does not have. */
static int64_t calculate(unsigned operation, uint32_t a, uint32_t operand)
{
	switch (operation) {
	case BPF_ADD:
		return a + operand;
	case BPF_SUB:
		return a - operand;
	case BPF_MUL:
		return (uint32_t)(a * operand);
	case BPF_DIV:
		return operand ? (int64_t)(a / operand) : -1;
	case BPF_AND:
		return a & operand;
	case BPF_OR:
		return a | operand;
	case BPF_XOR:
		return a ^ operand;
	case BPF_LSH:
		return a << operand % 32;
	case BPF_RSH:
		return a >> operand % 32;
	case BPF_NEG:
		return -a;
	default:
		return -1;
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
	int64_t result;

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
			result = calculate(BPF_OP(step.code), a, operand);
			if (result < 0)
				return SECCOMP_RET_KILL;
			a = (uint32_t)result;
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
