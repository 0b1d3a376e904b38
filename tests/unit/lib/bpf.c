/* heapline's verdicts on seccomp filters against the kernel's own. */
#include "base/sandbox/bpf.h"
#include "tests/unit/suite.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SLOTS = 4, BODY = 40, CALLS = 50 };

static unsigned seed;

static uint32_t below(uint32_t limit)
{
	return (uint32_t)rand_r(&seed) % limit;
}

/* Small numbers make comparisons go both ways. */
static uint32_t any_word(void)
{
	return below(2) ? below(4) : below(1 << 16) << 16 | below(1 << 16);
}

/* `left` steps of the body follow it. */
static struct sock_filter any_step(uint32_t left)
{
	static const uint16_t operations[] = { BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND, BPF_OR, BPF_XOR };
	static const uint16_t tests[] = { BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET };
	uint16_t source = below(2) ? BPF_X : BPF_K, load = below(2) ? BPF_LD : BPF_LDX;
	uint32_t reach = left < 3 ? left + 1 : 4;
	const struct sock_filter choices[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
		         offsetof(struct seccomp_data, args) + sizeof(uint32_t) * below(12)),
		BPF_STMT(load | BPF_IMM, any_word()),
		BPF_STMT(load | BPF_LEN, 0),
		BPF_STMT(load | BPF_MEM, below(SLOTS)),
		BPF_STMT(below(2) ? BPF_ST : BPF_STX, below(SLOTS)),
		BPF_STMT(BPF_MISC | (below(2) ? BPF_TAX : BPF_TXA), 0),
		BPF_STMT(BPF_ALU | operations[below(6)] | source, any_word()),
		BPF_STMT(BPF_ALU | operations[below(6)] | source, any_word()),
		BPF_STMT(BPF_ALU | (below(2) ? BPF_LSH : BPF_RSH), below(32)),
		BPF_STMT(BPF_ALU | (below(2) ? BPF_DIV : BPF_NEG), 1 + below(9)),
		BPF_STMT(BPF_JMP | BPF_JA, below(reach)),
		BPF_JUMP(BPF_JMP | tests[below(4)] | source, any_word(), below(reach), below(reach)),
	};

	return choices[below(sizeof choices / sizeof *choices)];
}

/* Check runs each turn in a process of its own. The filter makes getsid fail with what it has worked out. */
START_TEST(random_programs_agree_with_the_kernel)
{
	struct sock_filter steps[BODY + SLOTS + 8] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getsid, 1, 0),
		BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { 3, steps };

	seed = (unsigned)_i;
	for (uint32_t slot = 0; slot < SLOTS; slot++)
		steps[filter.len++] = (struct sock_filter)BPF_STMT(BPF_ST, slot);
	for (uint32_t left = BODY; left-- > 0;)
		steps[filter.len++] = any_step(left);
	steps[filter.len++] = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND, 0x7ff);
	steps[filter.len++] = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO | 0x800);
	steps[filter.len++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_A, 0);
	ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	ck_assert_int_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);

	for (int i = 0; i < CALLS; i++) {
		struct seccomp_data call = { .nr = SYS_getsid };
		const __u64 *a = call.args;
		for (int n = 0; n < 6; n++)
			call.args[n] = (uint64_t)any_word() << 32 | any_word();
		syscall(SYS_getsid, a[0], a[1], a[2], a[3], a[4], a[5]);
		uint32_t verdict = SECCOMP_RET_ERRNO | (uint32_t)errno;
		ck_assert_uint_eq(hl_bpf_run(steps, filter.len, &call, sizeof call), verdict);
	}
}
END_TEST

START_TEST(a_filter_that_reads_an_unknown_argument_might_allow)
{
	const struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
		BPF_STMT(BPF_RET, SECCOMP_RET_TRAP),
	};
	const struct seccomp_data call = { 0 };

	ck_assert_uint_eq(hl_bpf_run(steps, 2, &call, sizeof call.nr), SECCOMP_RET_ALLOW);
	ck_assert_uint_eq(hl_bpf_run(steps, 2, &call, sizeof call), SECCOMP_RET_TRAP);
	ck_assert_uint_eq(hl_bpf_run(steps, 1, &call, sizeof call), SECCOMP_RET_KILL);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, random_programs_agree_with_the_kernel, 0, 40);
	tcase_add_test(tests, a_filter_that_reads_an_unknown_argument_might_allow);
}
