#include "base/clock.h"

#include "base/symbols.h"
#include "common/sys/sys.h"

static int ask_kernel(clockid_t clock, struct timespec *now)
{
	return (int)HL_SYS(SYS_clock_gettime, clock, now);
}

static int (*read_clock)(clockid_t, struct timespec *) = ask_kernel;
static uint64_t start_ns;
static clockid_t fine_clock = CLOCK_MONOTONIC;
static uint64_t earliest_ns; /* the coarse clock lags, and time must not go back */

static uint64_t now_on(clockid_t clock)
{
	struct timespec now = { 0 };

	read_clock(clock, &now);
	return hl_nanoseconds(now);
}

static uint64_t now_ns(void)
{
	uint64_t now = now_on(HL_ACQUIRE(fine_clock)), earliest = HL_LOAD(earliest_ns);

	return HL_MAX(now, earliest);
}

static void find_vdso(void)
{
	if (read_clock != ask_kernel)
		return;
	void *vdso = hl_symbol_first("__vdso_clock_gettime").address;
	vdso = vdso ? vdso : hl_symbol_first("__kernel_clock_gettime").address;
	if (vdso)
		read_clock = vdso;
}

void hl_clock_start(void)
{
	find_vdso();
	start_ns = now_ns();
}

uint64_t hl_clock_ns(void)
{
	return now_ns() - start_ns;
}

uint64_t hl_clock_coarse(void)
{
	return now_on(CLOCK_MONOTONIC_COARSE);
}

void hl_clock_use_coarse(void)
{
	if (start_ns)
		HL_STORE(earliest_ns, now_ns());
	HL_PUBLISH(fine_clock, CLOCK_MONOTONIC_COARSE);
}

int hl_clock_read_coarse(clockid_t clock, struct timespec *now)
{
	find_vdso();
	if (read_clock == ask_kernel)
		return -EPERM;
	return read_clock(clock == CLOCK_REALTIME ? CLOCK_REALTIME_COARSE : CLOCK_MONOTONIC_COARSE, now);
}
