#include "base/clock.h"

#include "base/symbols.h"
#include "common/sys.h"

#include <time.h>

static int ask_kernel(clockid_t clock, struct timespec *now)
{
	return (int)HL_SYS(SYS_clock_gettime, clock, now);
}

static int (*read_clock)(clockid_t, struct timespec *) = ask_kernel;
static uint64_t start_ns;

static uint64_t now_on(clockid_t clock)
{
	struct timespec now = { 0 };

	read_clock(clock, &now);
	return hl_nanoseconds(now);
}

void hl_clock_start(void)
{
	if (read_clock == ask_kernel) {
		void *vdso = hl_symbol_first("__vdso_clock_gettime").address;
		if (!vdso)
			vdso = hl_symbol_first("__kernel_clock_gettime").address;
		if (vdso)
			read_clock = vdso;
	}
	start_ns = now_on(CLOCK_MONOTONIC);
}

uint64_t hl_clock_ns(void)
{
	return now_on(CLOCK_MONOTONIC) - start_ns;
}

uint64_t hl_clock_coarse(void)
{
	return now_on(CLOCK_MONOTONIC_COARSE);
}
