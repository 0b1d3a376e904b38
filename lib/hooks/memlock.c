/* mlockall counts the whole address space against RLIMIT_MEMLOCK, which is 8 MiB as a rule. heapline's own
 * mappings would make it fail, or take the room of the program's later ones. So they stay unlocked. */
#include "base/memory.h"
#include "base/proc/maps.h"
#include "base/program.h"
#include "base/symbols.h"
#include "common/format/trace.h"
#include "common/run/names.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* Older headers lack these. */
enum { ALL_ON_FAULT = 4, ON_FAULT = 1 };
#ifndef SYS_mlock2
#define SYS_mlock2 SYS_mlock /* which takes no flags, and so locks at once */
#endif

extern HL_HIDDEN char _end[]; /* of the library, from the linker */

struct lock_pass {
	enum { MEASURE, LOCK_OTHERS, UNLOCK_OWN } action;
	bool on_fault;
	uint64_t other_bytes;
};

static void visit_range(struct lock_pass *pass, uintptr_t start, uintptr_t end, bool is_own)
{
	if (!is_own)
		pass->other_bytes += end - start;
	if (is_own && pass->action == UNLOCK_OWN)
		HL_SYS(SYS_munlock, start, end - start);
	if (!is_own && pass->action == LOCK_OTHERS)
		HL_SYS(pass->on_fault ? SYS_mlock2 : SYS_mlock, start, end - start, ON_FAULT);
}

/* The first of heapline's ranges that ends after `address`. It starts at UINTPTR_MAX if there is none. */
static struct hl_range own_range_after(uintptr_t address)
{
	struct hl_range library = { .start = (uintptr_t)&__ehdr_start,
		                    .end = HL_ROUND_UP((uintptr_t)_end, hl_program.page_size) };
	struct hl_range first = { .start = UINTPTR_MAX };

	if (hl_lock(&hl_own_memory.lock)) {
		const struct hl_range *range = hl_ranges_after(&hl_own_memory.ranges, address);
		if (range)
			first = (struct hl_range){ .start = range->start,
				                   .end = HL_ROUND_UP(range->end, hl_program.page_size) };
		hl_unlock(&hl_own_memory.lock);
	}
	return library.end > address && library.start < first.start ? library : first;
}

/* The kernel joins neighbouring anonymous mappings, so a line can have parts of both kinds. */
static void visit_mapping(const char *line, void *pass)
{
	bool is_own_file = strstr(line, HL_PROFILE_SUFFIX) || strstr(line, HL_TRACE_SUFFIX);
	uint64_t at, end;

	if (!hl_scan_number(&line, 16, &at) || *line++ != '-' || !hl_scan_number(&line, 16, &end))
		return;
	while (at < end) {
		struct hl_range own = own_range_after(at);
		uintptr_t part_end = HL_MIN(own.start <= at ? own.end : own.start, end);
		visit_range(pass, at, part_end, is_own_file || own.start <= at);
		at = part_end;
	}
}

/* Returns the size of the mappings that are not heapline's, or 0 if they cannot be listed. */
static uint64_t run_pass(struct lock_pass pass)
{
	static HL_LARGE_BSS struct hl_maps_reader reader;
	static struct hl_lock lock;

	if (!hl_lock(&lock))
		return 0;
	hl_maps_visit(&reader, visit_mapping, &pass);
	hl_unlock(&lock);
	return pass.other_bytes;
}

HL_EXPORT int mlockall(int flags)
{
	HL_FIND_NEXT(mlockall);
	uint64_t limit = hl_sys_limit(RLIMIT_MEMLOCK, RLIM_INFINITY);
	int saved_errno = errno;

	if (limit == RLIM_INFINITY || !hl_program.page_size)
		return next(flags);
	if (flags & MCL_FUTURE)
		hl_memory_evade_locking();
	if (next(flags) == 0) {
		run_pass((struct lock_pass){ .action = UNLOCK_OWN });
		return 0;
	}
	if (errno != ENOMEM || !(flags & MCL_CURRENT))
		return -1;
	uint64_t bytes = run_pass((struct lock_pass){ .action = MEASURE });
	if (!bytes || bytes > limit)
		return -1;
	errno = saved_errno;
	run_pass((struct lock_pass){ .action = LOCK_OTHERS, .on_fault = flags & ALL_ON_FAULT });
	return flags & MCL_FUTURE ? next(flags & ~MCL_CURRENT) : 0;
}
