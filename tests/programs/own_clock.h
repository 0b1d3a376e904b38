/* Gives the program that includes it a clock that only usleep moves, and at once. So heapline records
 * the same times on any machine. Link with -rdynamic: heapline then finds this clock before the kernel's. */
#include <stdint.h>
#include <time.h>
#include <unistd.h>

static uint64_t now_ns;

int __vdso_clock_gettime(clockid_t clock, struct timespec *now);

int __vdso_clock_gettime(clockid_t clock, struct timespec *now)
{
	(void)clock;
	now_ns++; /* no real clock stands still */
	*now = (struct timespec){ (time_t)(now_ns / 1000000000), (long)(now_ns % 1000000000) };
	return 0;
}

int usleep(useconds_t microseconds)
{
	now_ns += microseconds * UINT64_C(1000);
	return 0;
}
