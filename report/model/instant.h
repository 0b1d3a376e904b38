/* instant.h: a time in a run, as the user names it and as it is found in one process. */
#ifndef HL_MODEL_INSTANT_H
#define HL_MODEL_INSTANT_H

#include <stdbool.h>
#include <stdint.h>

enum hl_when_kind { HL_WHEN_NONE, HL_WHEN_TIME, HL_WHEN_PEAK, HL_WHEN_END };

struct hl_when {
	enum hl_when_kind kind;
	uint64_t time_ns;
};

struct hl_instant {
	struct hl_when asked;
	uint64_t time_ns;  /* the figures are exactly those of this time */
	uint64_t since_ns; /* and changed little from this one on */
	bool is_end;
	bool is_lost; /* the moments that would be nearer were not kept or cannot be read */
};

#endif
