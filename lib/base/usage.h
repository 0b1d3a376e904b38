/* usage.h: this process's memory as the kernel counts it. Costs about 15 microseconds and, for that long, a
 * descriptor. Threads: any. Signals: safe. */
#ifndef HL_BASE_USAGE_H
#define HL_BASE_USAGE_H

#include <stdint.h>

struct hl_usage {
	int64_t virtual_bytes, hwm_bytes, rss_bytes; /* -1 if unknown */
};

struct hl_usage hl_usage_read(void);

#endif
