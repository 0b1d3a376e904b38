/* Gives the program that it is linked into a clock that only usleep moves, and at once. So heapline records
 * the same times on any machine. Link with -rdynamic: heapline then finds this clock before the kernel's. */
#include <stdint.h>
#include <time.h>
#include <unistd.h>

static uint64_t now_us = 1000000;

int __vdso_clock_gettime(clockid_t clock, struct timespec *now);

int __vdso_clock_gettime(clockid_t clock, struct timespec *now)
{
	(void)clock;
	*now = (struct timespec){ (time_t)(now_us / 1000000), (long)(now_us % 1000000 * 1000) };
	return 0;
}

int usleep(useconds_t microseconds)
{
	now_us += microseconds;
	return 0;
}
