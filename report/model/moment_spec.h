/* moment_spec.h: a moment of a run, as the user names it (--at, --between) and as it is found in a
 * profile. */
#ifndef HL_MODEL_MOMENT_SPEC_H
#define HL_MODEL_MOMENT_SPEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum hl_moment_kind { HL_AT_NONE, HL_AT_TIME, HL_AT_PEAK, HL_AT_END, HL_AT_DUMP };

struct hl_moment_spec {
	enum hl_moment_kind kind;
	int length;       /* of `dump` */
	const char *dump; /* its number or label, within an argument */
	uint64_t time_ns;
};

/* Takes `length` bytes of `text`, which must outlive the result. Any text that is no time, "peak" or
 * "end" names a dump. */
struct hl_moment_spec hl_moment_spec_parse(const char *text, size_t length);

static inline bool hl_moment_needs_history(struct hl_moment_spec spec)
{
	return spec.kind == HL_AT_TIME || spec.kind == HL_AT_DUMP;
}

struct hl_found_moment {
	struct hl_moment_spec asked;
	uint64_t time_ns;  /* the figures are exactly those of this time */
	uint64_t since_ns; /* the heap changed little from then to time_ns */
	uint32_t dump;     /* its number, or 0 */
	bool is_end;
	bool is_lost; /* the moments that would be nearer were not kept or cannot be read */
};

#endif
