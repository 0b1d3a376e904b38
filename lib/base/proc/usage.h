/* usage.h: this process's memory as the kernel counts it. Costs about 15 microseconds and, for that long, a
 * descriptor. Threads: any. Signals: safe. */
#ifndef HL_BASE_PROC_USAGE_H
#define HL_BASE_PROC_USAGE_H

#include <stdbool.h>
#include <stdint.h>

struct hl_usage {
	int64_t virtual_bytes, hwm_bytes, rss_bytes; /* -1 if unknown */
	int64_t file_bytes, shared_bytes;            /* parts of RSS; -1 if unknown */
	bool is_sandboxed;                           /* by seccomp; also true if unknown */
};

#define HL_USAGE_UNKNOWN ((struct hl_usage){ -1, -1, -1, -1, -1, true })

struct hl_usage hl_usage_read(void);

/* The most that VmHWM can be, or -1. Cheap and needs no descriptor, but counts the time before exec too. */
int64_t hl_usage_peak_bound(void);

static inline bool hl_usage_may_have_passed(int64_t hwm_bytes)
{
	int64_t bound = hl_usage_peak_bound();

	return bound >= 0 && bound > hwm_bytes;
}

/* Keeps /proc/self/status open from now on, since /proc may go out of reach. One thread at a time. */
void hl_usage_hold(void);

#endif
