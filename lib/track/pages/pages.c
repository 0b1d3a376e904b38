#include "track/pages/pages.h"

#include "base/clock.h"
#include "base/mode.h"
#include "base/proc/usage.h"
#include "base/program.h"
#include "store/chunks.h"
#include "track/pages/scan.h"
#include "track/thread.h"

#include <sys/prctl.h>

/* A fault takes about a microsecond. Each may pay this much towards a scan, and as much towards exploring. */
enum { NS_PER_FAULT = 64 };
enum { LEAST_PAGES = 64, LEAST_PAGES_WITH_PAGEMAP = 1024, MOST_PAGES_IN_VAIN = 256 };
enum { LEAST_FAULTS = 2, HUGE_PAGE = 512 };
enum { TIME_PER_WORK = 400, SHORTEST_PAUSE_NS = 20000000, THOROUGH_PAUSE_NS = 1000000000 };
enum { MOST_EXPLORING_NS = 20000000 };

struct hl_pages hl_pages;

static struct schedule {
	struct hl_lock lock;
	uint64_t faults, max_rss_bytes; /* of the process, at the last scan */
	uint64_t due_pages;
	uint64_t pages_per_fault;                 /* of late. It is above 1 with huge pages */
	uint64_t check_ns, thorough_ns, retry_ns; /* on the coarse clock */
} state;

/* A forked child keeps these. */
static enum { SECCOMP_UNKNOWN, SECCOMP_OFF, SECCOMP_ON } seccomp;
static bool has_zero_pages;

void hl_pages_reset(void)
{
	state = (struct schedule){ .due_pages = LEAST_PAGES, .pages_per_fault = 1 };
	hl_pages.due_faults = LEAST_PAGES;
	if (hl_pages.is_active)
		hl_owners_reset();
}

static struct hl_faults read_faults(int whose)
{
	struct rusage usage = { 0 };

	HL_SYS(SYS_getrusage, whose, &usage);
	return (struct hl_faults){ (uint64_t)(usage.ru_minflt + usage.ru_majflt),
		                   (uint64_t)usage.ru_maxrss * 1024 };
}

struct hl_faults hl_faults_of_thread(void)
{
	return read_faults(RUSAGE_THREAD);
}

/* A few faults can bring in many huge pages, and other threads may never look. A new highest RSS shows both
 * at once. Otherwise they are noticed as time passes. */
bool hl_pages_are_stale(struct hl_faults faults)
{
	uint64_t now_ns = hl_clock_coarse();

	if (faults.max_rss_bytes >=
	    HL_LOAD(state.max_rss_bytes) + 4 * HL_LOAD(state.due_pages) * hl_program.page_size)
		return true;
	if (now_ns < HL_LOAD(state.check_ns))
		return false;
	if (now_ns >= HL_LOAD(state.thorough_ns) || !faults.count ||
	    read_faults(RUSAGE_SELF).count != HL_LOAD(state.faults))
		return true;
	HL_STORE(state.check_ns, now_ns + SHORTEST_PAUSE_NS);
	return false;
}

/* Whether a seccomp filter may kill the calling thread for mincore. One that a raw system call has installed
 * passed no hook, so the kernel is asked before each scan. /proc is too dear for that, but is the safe way to
 * learn of a filter from before the start. */
static bool may_have_filter(void)
{
	if (seccomp == SECCOMP_UNKNOWN)
		seccomp = hl_usage_read().is_sandboxed ? SECCOMP_ON : SECCOMP_OFF;
	return seccomp == SECCOMP_ON || HL_LOAD(hl_sys_gate) || HL_SYS(SYS_prctl, PR_GET_SECCOMP) != 0;
}

/* Takes state.lock and the lock of the regions. A child of vfork has counters of its own, and must not scan.
 */
static bool begin(struct hl_scan *scan, bool is_last)
{
	if ((!is_last && hl_clock_coarse() < HL_LOAD(state.retry_ns)) || !hl_owns_memory() ||
	    !hl_try_lock(&state.lock))
		return false;
	*scan = (struct hl_scan){ .wants_exclusive = has_zero_pages };
	if (hl_resident_open(&scan->kernel, has_zero_pages || may_have_filter())) {
		if (hl_regions_try_lock())
			return true;
		hl_resident_close(&scan->kernel);
	} else {
		/* The program may be out of descriptors only for the moment. */
		HL_STORE(state.retry_ns, hl_clock_coarse() + SHORTEST_PAUSE_NS);
		if (is_last)
			hl_space_note_loss(HL_SPACE_PAGES);
	}
	hl_unlock(&state.lock);
	return false;
}

static bool exceeds_rss(uint64_t max_rss_bytes)
{
	enum { LAG_OF_RSS = 4 << 20 };

	return max_rss_bytes && (hl_owners_page_count() + hl_owners_fresh_count()) * hl_program.page_size >
	                                max_rss_bytes + max_rss_bytes / 16 + LAG_OF_RSS;
}

/* mincore also counts a page that was only read, which takes no memory. That shows when there are more pages
 * than RSS has ever had. From then on pagemap is asked, which can tell. */
static void leave_out_zero_pages(struct hl_scan *scan)
{
	struct hl_resident exact;

	if (has_zero_pages || !exceeds_rss(state.max_rss_bytes) ||
	    !exceeds_rss(hl_faults_of_thread().max_rss_bytes) || !hl_resident_open(&exact, true))
		return;
	has_zero_pages = true;
	hl_owners_forget_fresh();
	hl_resident_close(&scan->kernel);
	*scan = (struct hl_scan){ .kernel = exact, .is_thorough = true, .wants_exclusive = true };
	hl_scan_span(scan, HL_ALL_PAGES);
}

/* Gives the fresh pages their owners, and releases what begin took. New cells need hl_storage_lock, which
 * comes before the lock of the regions, and which other threads should not have to wait for during a scan. */
static bool finish(struct hl_scan *scan, const struct hl_touched *touched, struct hl_page_claim claim)
{
	bool has_claim = touched->stack && claim.most_pages;
	bool has_work = hl_owners_fresh_count() || (has_claim && touched->after_scan < hl_pages.scans);
	bool is_done = !has_work;

	if (scan->kernel.is_incomplete)
		hl_space_note_loss(HL_SPACE_PAGES);
	hl_regions_unlock();
	hl_resident_close(&scan->kernel);
	if (has_work && hl_try_lock(&hl_storage_lock)) {
		claim.stack = has_claim ? hl_saved_stack_levels(touched->stack, touched->frame_count) : NULL;
		claim.after_scan = touched->after_scan;
		if ((is_done = hl_regions_try_lock())) {
			HL_STORE(hl_pages.scans, hl_pages.scans + 1);
			hl_owners_assign(claim.stack ? &claim : NULL, hl_pages.scans);
			hl_regions_unlock();
		}
		hl_unlock(&hl_storage_lock);
	}
	hl_unlock(&state.lock);
	return is_done;
}

/* `work_ns` is what the scan has cost without exploring, and `faults` are the process's since the scan
 * before. Scans that find nothing become rarer, since the faults may be the heap's. */
static void plan_next(const struct hl_scan *scan, uint64_t work_ns, uint64_t faults)
{
	uint64_t now_ns = hl_clock_coarse(), pause_ns = work_ns * TIME_PER_WORK;
	uint64_t least = scan->kernel.pagemap >= 0 ? LEAST_PAGES_WITH_PAGEMAP : LEAST_PAGES;

	if (!scan->found)
		least = HL_MAX(least, HL_MIN(2 * state.due_pages, MOST_PAGES_IN_VAIN));
	if (scan->found || faults >= LEAST_PAGES) {
		uint64_t per_fault = HL_MIN(scan->found / HL_MAX(faults, 1), HUGE_PAGE);
		state.pages_per_fault = HL_MAX(HL_MAX(per_fault, state.pages_per_fault / 2), 1);
	}
	if (scan->is_thorough)
		HL_STORE(state.thorough_ns, now_ns + HL_MAX(pause_ns, THOROUGH_PAUSE_NS));
	else
		HL_STORE(state.due_pages, HL_MAX(work_ns / NS_PER_FAULT, least));
	HL_STORE(state.check_ns, now_ns + HL_MAX(pause_ns, SHORTEST_PAUSE_NS));
	HL_STORE(hl_pages.due_faults, HL_MAX(state.due_pages / state.pages_per_fault, LEAST_FAULTS));
}

/* How many pages a thread's faults explain. Huge pages are taken to be spread evenly over the threads. A few
 * faults among many explain none: they are as likely to be on the thread's stack. */
static uint64_t share_of(uint64_t own_faults, uint64_t all_faults, uint64_t found)
{
	if (own_faults == UINT64_MAX || hl_is_single_threaded())
		return UINT64_MAX;
	if (own_faults < HL_MIN(hl_pages.due_faults, all_faults / 2))
		return 0;
	return HL_MAX(own_faults * state.pages_per_fault,
	              own_faults && own_faults >= all_faults - all_faults / 4 ? found : 0);
}

bool hl_pages_scan(const struct hl_touched *touched, bool is_last)
{
	struct hl_faults process = read_faults(RUSAGE_SELF); /* before the scan adds faults of its own */
	struct hl_scan scan;

	if (!begin(&scan, is_last))
		return false;
	scan.is_thorough = is_last || hl_clock_coarse() >= state.thorough_ns;
	hl_scan_span(&scan, HL_ALL_PAGES);

	uint64_t faults = process.count - HL_MIN(process.count, state.faults), work_ns = scan.kernel.work_ns;
	if (is_last)
		hl_scan_explore(&scan, MOST_EXPLORING_NS);
	else if (scan.found < faults - faults / 4)
		hl_scan_explore(&scan, HL_MIN((faults - scan.found) * NS_PER_FAULT, MOST_EXPLORING_NS));
	HL_STORE(state.faults, process.count);
	HL_STORE(state.max_rss_bytes, process.max_rss_bytes);
	leave_out_zero_pages(&scan);
	/* Other threads went on during the scan, and their pages must not pass for huge ones. */
	if (scan.found > faults && !hl_is_single_threaded())
		faults += read_faults(RUSAGE_SELF).count - process.count;
	plan_next(&scan, work_ns, faults);

	struct hl_page_claim claim = { .span = HL_ALL_PAGES,
		                       .most_pages =
		                               share_of(touched->faults, faults, hl_owners_fresh_count()) };
	return finish(&scan, touched, claim) && claim.most_pages;
}

void hl_pages_scan_range(uintptr_t start, uintptr_t end, const struct hl_touched *touched)
{
	struct hl_page_claim claim = { .span = hl_page_span_of(start, end), .most_pages = UINT64_MAX };
	struct hl_scan scan;

	if (!begin(&scan, false))
		return;
	hl_scan_span(&scan, claim.span);
	finish(&scan, touched, claim);
}

void hl_pages_follow_mapping(const struct hl_region_change *change, bool is_move)
{
	struct hl_page_span removed = hl_page_span_of(change->removed.start, change->removed.end);
	struct hl_page_span added = hl_page_span_of(change->added.start, change->added.end);
	uint64_t kept = is_move ? HL_MIN(removed.end - removed.first, added.end - added.first) : 0;

	hl_owners_drop((struct hl_page_span){ removed.first + kept, removed.end });
	if (kept && removed.first == added.first)
		return;
	hl_owners_drop(added);
	if (kept)
		hl_owners_move((struct hl_page_span){ removed.first, removed.first + kept }, added.first);
}

static void apply_discard(const struct hl_region_change *change)
{
	hl_owners_drop(hl_page_span_of(change->removed.start, change->removed.end));
}

void hl_pages_discard(uintptr_t start, uintptr_t end)
{
	hl_regions_submit(
		&(struct hl_region_change){ apply_discard, .removed = { .start = start, .end = end } });
}

static void apply_expectation(const struct hl_region_change *change)
{
	uintptr_t address = change->added.start;
	const struct hl_range *mapping = hl_ranges_after(&hl_regions.spaces[HL_SPACE_MAPPINGS], address);

	if (mapping && mapping->start <= address && mapping->kind == HL_MAPPING_PRIVATE)
		hl_owners_expect(address / hl_program.page_size);
}

void hl_pages_expect(uintptr_t address)
{
	hl_regions_submit(&(struct hl_region_change){ apply_expectation, .added.start = address });
}
