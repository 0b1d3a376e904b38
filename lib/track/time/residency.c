#include "track/time/residency.h"

#include "base/allocator.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/proc/resident.h"
#include "base/program.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "python/interpreter.h"
#include "store/chunks.h"
#include "track/pools/pools.h"
#include "track/resident/absent.h"
#include "track/resident/cell_rows.h"
#include "track/spaces.h"
#include "track/sweep.h"
#include "track/thread.h"
#include "track/time/unseen.h"

/* One slot is written while the highest and the latest sample stay readable. */
enum { SLOTS = 3 };
enum { VAST_RANGE = 256 << 20 };
/* A block or mapping up to this size is searched for its site's sake, while that has taken little time. */
#define LARGEST_BUFFER ((uint64_t)4 << 30)
enum { BUFFER_SEARCH_NS = 2000000 };
enum { FIRST_RSS = 4 << 20, LEAST_CHANGE = 256 << 10, PERIOD_NS = 250000000, TIME_PER_WORK = 400 };
enum { TIME_PER_WORK_IN_RISE = 200, TIME_PER_WORK_AT_TOP = 100, FREE_WORK_NS = 2000000 };
enum { PEAK_CHECK_NS = 250000, RELEASE_NS = 1000000 };

static struct residency {
	struct hl_residency *slots;
	const struct hl_residency *highest, *latest;
	int64_t latest_heap, top_heap; /* at the latest sample, and the most since */
	uint64_t highest_rss;          /* anyone may change the slots */
	uint64_t affordable_ns, work_ns;
	uint64_t peak_check_ns;
	int64_t peak_bound; /* what hl_usage_peak_bound said when it last called for a sample */

	/* The latest large block that a thread began to release. */
	struct release {
		const struct hl_thread *thread;
		const void *tls;
		uint64_t calls, size, time_ns;
	} release;
} state;

/* The locks that a sample got. Without the first, it does not look at cells. */
struct held_locks {
	bool storage, pools;
};

/* Resident bytes of each kind of region. They may overlap, and other threads ran while they were counted. */
struct census {
	const struct hl_usage *usage; /* the kernel's totals */
	struct hl_resident resident;
	struct hl_absent absent;
	bool is_vast_pass;
	bool traces_heap, traces_all, traces_pools; /* which absent pages are traced to their blocks */
	uint64_t absent_in_allocator;               /* live bytes, outside the blocks */
	uint64_t allocator, allocator_size;         /* outside the blocks */
	uint64_t blocks, blocks_size;
	uint64_t mappings[HL_MAPPING_FILE];
	uint64_t own, own_files, own_shared;
};

void hl_residency_reset(void)
{
	static const struct hl_residency none;

	state = (struct residency){ .slots = hl_chunk_add_full(HL_CHUNK_RESIDENCY, sizeof none, 1, SLOTS),
		                    .highest = &none,
		                    .latest = &none };
	hl_cell_rows_reset();
}

/* The part of a range that is in none of `others`, a list that ends with NULL. */
static uint64_t count_outside(struct census *census, uintptr_t start, uintptr_t end,
                              const struct hl_ranges *const *others, hl_absent_visitor *trace)
{
	uint64_t bytes = 0;

	while (start < end) {
		struct hl_range next = { .start = end, .end = end };
		for (const struct hl_ranges *const *set = others; *set; set++) {
			const struct hl_range *range = hl_ranges_after(*set, start);
			if (range && range->start < next.start)
				next = *range;
		}
		bytes += hl_resident_visit(&census->resident, start, next.start, trace, &census->absent);
		start = next.end;
	}
	return bytes;
}

#define EACH_RANGE(range, set) \
	for (const struct hl_range *(range) = hl_ranges_after(set, 0); range; \
	     (range) = hl_ranges_after(set, (range)->end))

static void count_library(struct census *census)
{
	const ElfW(Phdr) *segments = (const ElfW(Phdr) *)((const char *)&__ehdr_start + __ehdr_start.e_phoff);

	for (size_t i = 0; i < __ehdr_start.e_phnum; i++) {
		uintptr_t start = (uintptr_t)&__ehdr_start + segments[i].p_vaddr;
		if (segments[i].p_type == PT_LOAD)
			*(segments[i].p_flags & PF_W ? &census->own : &census->own_files) +=
				hl_resident_bytes(&census->resident, start, start + segments[i].p_memsz);
	}
}

/* On a tmpfs, the profile is shared memory. It is counted exactly there, since what is left of that is the
 * program's. */
static void count_profile(struct census *census)
{
	const struct hl_storage_extent *extent;

	if (!hl_storage.is_mapped)
		return;
	if (hl_storage.is_on_disk || !census->usage->shared_bytes) {
		census->own_files = hl_header->used_size;
		return;
	}
	for (unsigned i = 0; (extent = hl_storage_extent(i)); i++)
		census->own_shared += hl_resident_bytes(&census->resident, (uintptr_t)extent->bytes,
		                                        (uintptr_t)extent->bytes + extent->size);
}

/* Many ranges are adjacent, and can share one system call. */
static uint64_t count_own_memory(struct hl_resident *resident)
{
	uintptr_t start = 0, end = 0;
	uint64_t bytes = 0;

	EACH_RANGE (range, &hl_own_memory.ranges) {
		if (range->start != HL_ROUND_UP(end, hl_program.page_size)) {
			bytes += hl_resident_bytes(resident, start, end);
			start = range->start;
		}
		end = range->end;
	}
	return bytes + hl_resident_bytes(resident, start, end);
}

/* The sets whose ranges do not count as the allocator's. */
static const struct hl_ranges *const other_sets[] = { &hl_regions.blocks,
	                                              &hl_regions.spaces[HL_SPACE_MAPPINGS],
	                                              &hl_own_memory.ranges, NULL };

static uint64_t anonymous_bytes(const struct census *census)
{
	return census->allocator + census->blocks + census->mappings[HL_MAPPING_PRIVATE] +
	       census->mappings[HL_MAPPING_STACK] + census->own;
}

static bool is_explained(const struct census *census)
{
	uint64_t left = (uint64_t)(census->usage->rss_bytes - census->usage->file_bytes);

	return anonymous_bytes(census) + census->mappings[HL_MAPPING_SHARED] + left / 32 + FIRST_RSS >= left;
}

static bool is_worth_searching(const struct census *census, uint64_t size, bool is_of_site)
{
	if (census->resident.is_incomplete)
		return false;
	return !is_explained(census) || (is_of_site && census->traces_all && size <= LARGEST_BUFFER &&
	                                 census->resident.idle_work_ns < BUFFER_SEARCH_NS);
}

/* Adds the range's resident bytes to *sum, and passes its absent pages to `trace` unless that is NULL. A
 * range that is far larger than RSS is mostly reserved addresses. Such ranges are left to a second pass,
 * which takes them a part at a time. The parts that it skips count as absent. */
static void count_range(struct census *census, struct hl_range range, uint64_t *sum, hl_absent_visitor *trace)
{
	static const struct hl_ranges *const none[] = { NULL };
	bool is_allocators = sum == &census->allocator;
	uint64_t size = range.end - range.start, absent_before = census->absent.heap_bytes;
	bool is_vast = size > 4 * (uint64_t)census->usage->rss_bytes + VAST_RANGE;

	if (is_vast != census->is_vast_pass)
		return;
	while (range.start < range.end && (!is_vast || is_worth_searching(census, size, !is_allocators))) {
		uintptr_t end = is_vast ? HL_MIN(range.end, range.start + VAST_RANGE) : range.end;
		*sum += count_outside(census, range.start, end, is_allocators ? other_sets : none, trace);
		range.start = end;
	}
	if (is_allocators)
		census->absent_in_allocator += census->absent.heap_bytes - absent_before;
	else if (trace && range.start < range.end)
		trace(&census->absent, range.start, range.end);
}

static void count_pass(struct census *census, struct hl_range program_break)
{
	hl_absent_visitor *in_allocator = census->traces_heap ? hl_absent_in_heap : NULL;

	count_range(census, program_break, &census->allocator, in_allocator);
	EACH_RANGE (range, &hl_regions.allocator) {
		if (!hl_regions_is_current(range))
			continue;
		count_range(census, *range, &census->allocator, in_allocator);
		census->allocator_size += census->is_vast_pass ? 0 : range->end - range->start;
	}
	EACH_RANGE (range, &hl_regions.blocks) {
		count_range(census, *range, &census->blocks, census->traces_all ? hl_absent_in_heap : NULL);
		census->blocks_size += census->is_vast_pass ? 0 : range->end - range->start;
	}
	EACH_RANGE (range, &hl_regions.spaces[HL_SPACE_MAPPINGS])
		if (range->kind < HL_MAPPING_FILE)
			count_range(census, *range, &census->mappings[range->kind],
			            census->traces_all && range->kind != HL_MAPPING_SHARED
			                    ? hl_absent_in_mappings
			                    : NULL);
}

static bool take_census(struct census *census)
{
	if (!hl_regions_try_lock())
		return false;
	if (!hl_lock(&hl_own_memory.lock)) {
		hl_regions_unlock();
		return false;
	}
	uintptr_t end = (uintptr_t)HL_SYS(SYS_brk, 0), start = hl_allocator.first_break;
	struct hl_range program_break = { .start = start, .end = HL_MAX(end, start) };

	census->allocator_size = program_break.end - start;
	count_profile(census);
	census->own = hl_ranges_bytes_used(&hl_regions.allocator);
	for (const struct hl_ranges *const *set = other_sets; *set; set++)
		census->own += hl_ranges_bytes_used(*set);
	count_library(census);
	census->own += count_own_memory(&census->resident);
	count_pass(census, program_break);
	census->is_vast_pass = true;
	count_pass(census, program_break);
	if (census->traces_all)
		hl_absent_find_in_files(&census->absent, &census->resident);
	hl_unlock(&hl_own_memory.lock);
	hl_regions_unlock();
	if (census->traces_pools)
		hl_absent_find_in_pools(&census->absent, &census->resident);
	return true;
}

static uint32_t flags_of(const struct census *census, const struct hl_usage *usage, uint64_t live)
{
	uint64_t known = census->allocator_size + census->blocks_size;
	uint64_t anonymous = (uint64_t)(usage->rss_bytes - usage->file_bytes - usage->shared_bytes);
	bool has_gaps = census->resident.is_incomplete || HL_LOAD(hl_regions.has_gaps) ||
	                live > known + known / 16 + LEAST_CHANGE;

	return (has_gaps ? HL_RESIDENCY_GAPS : 0) |
	       (anonymous_bytes(census) > anonymous + anonymous / 8 + FIRST_RSS ? HL_RESIDENCY_EXCESS : 0);
}

/* Takes as much of `wanted` as is left, and returns that. */
static uint64_t take_from(uint64_t *left, uint64_t wanted)
{
	uint64_t given = HL_MIN(*left, wanted);

	*left -= given;
	return given;
}

/* The kernel's totals are exact and the census is not, so each part is taken out of those totals.
 * *private_mapped is the part of mapped_bytes that is not stacks. */
static struct hl_residency divide(const struct hl_usage *usage, const struct census *census,
                                  struct hl_counts heap, uint64_t *private_mapped)
{
	uint64_t rss = (uint64_t)usage->rss_bytes, live = (uint64_t)heap.live;
	uint64_t blocks = hl_trusted.inherited_blocks + heap.allocs - heap.frees;
	uint64_t headers = blocks - HL_MIN(blocks, (uint64_t)HL_MAX(heap.pooled_blocks, 0));
	uint64_t anonymous = rss, files = take_from(&anonymous, (uint64_t)usage->file_bytes);
	uint64_t shared = take_from(&anonymous, (uint64_t)usage->shared_bytes);
	struct hl_residency parts = { .rss_bytes = rss, .heap_bytes = live };

	parts.own_bytes = take_from(&shared, census->own_shared) + take_from(&files, census->own_files) +
	                  take_from(&anonymous, census->own);
	parts.shared_bytes = shared;
	parts.file_bytes = files + shared;

	uint64_t allocator = take_from(&anonymous, census->allocator);
	parts.in_use_bytes =
		take_from(&allocator, live - HL_MIN(live, census->blocks_size + census->absent_in_allocator));
	parts.header_bytes = take_from(&allocator, hl_allocator.is_glibc ? headers * sizeof(size_t) : 0);
	/* Blocks that were left out cannot be told from free ones. */
	parts.flags = HL_LOAD(hl_header->flags) & HL_FLAG_PARTIAL || hl_python.has_uncounted_blocks
	                      ? HL_RESIDENCY_GAPS
	                      : 0;
	parts.kept_bytes = parts.flags ? 0 : allocator;
	parts.in_use_bytes += take_from(&anonymous, HL_MIN(census->blocks, live - parts.in_use_bytes));
	*private_mapped = take_from(&anonymous, census->mappings[HL_MAPPING_PRIVATE]);
	parts.mapped_bytes = *private_mapped + take_from(&anonymous, census->mappings[HL_MAPPING_STACK]);
	parts.other_bytes = anonymous + allocator - parts.kept_bytes;
	return parts;
}

static void store(struct hl_residency parts, uint64_t now_ns)
{
	struct hl_residency *slot = state.slots;

	while (slot == state.highest || slot == state.latest)
		slot++;
	HL_STORE(slot->time_ns, 0);
	HL_ORDER_STORES();
	*slot = parts;
	HL_PUBLISH(slot->time_ns, now_ns);
	state.latest = slot;
	if (parts.rss_bytes >= state.highest_rss) {
		state.highest = slot;
		HL_STORE(state.highest_rss, parts.rss_bytes);
	}
}

static bool exceeds(uint64_t value, uint64_t base, unsigned fraction)
{
	return value > base + base / fraction + LEAST_CHANGE;
}

bool hl_residency_has_new_peak(uint64_t now_ns)
{
	if (now_ns < HL_LOAD(state.peak_check_ns))
		return false;
	HL_STORE(state.peak_check_ns, now_ns + PEAK_CHECK_NS);

	int64_t bound = hl_usage_peak_bound();
	uint64_t known = HL_MAX(HL_LOAD(state.highest_rss), (uint64_t)HL_LOAD(state.peak_bound));
	if (bound < 0 || !exceeds((uint64_t)bound, HL_MAX(known, FIRST_RSS), 32))
		return false;
	HL_STORE(state.peak_bound, bound);
	return true;
}

void hl_residency_note_release(const struct hl_thread *thread, size_t size)
{
	HL_STORE(state.release.calls, thread->allocs + thread->frees);
	HL_STORE(state.release.size, size);
	HL_STORE(state.release.time_ns, hl_clock_ns());
	HL_STORE(state.release.thread, thread);
	HL_STORE(state.release.tls, &hl_tls);
}

/* A block leaves its cell before the real free, and in a realloc before it is charged again. A sample in
 * between would have its pages, and no site for them. A realloc may copy for about a nanosecond a byte. */
static bool is_amid_release(uint64_t rss, uint64_t now_ns)
{
	const struct hl_thread *thread = HL_LOAD(state.release.thread);
	uint64_t size = HL_LOAD(state.release.size);

	return thread && HL_LOAD(state.release.tls) == &hl_tls && size >= rss / 64 &&
	       HL_LOAD(thread->allocs) + HL_LOAD(thread->frees) == HL_LOAD(state.release.calls) + 1 &&
	       now_ns < HL_LOAD(state.release.time_ns) + RELEASE_NS + size;
}

/* The fraction by which RSS must be above the highest sample to get one without a pause. It is small while
 * all samples so far have kept to their share of the time, and those just before RSS falls may take more than
 * the others. Beyond that, it is so large that RSS cannot often grow by it. */
static unsigned urgent_rise(bool is_at_top, uint64_t now_ns)
{
	if (is_at_top)
		return state.work_ns <= FREE_WORK_NS + now_ns / TIME_PER_WORK_AT_TOP ? 32 : 8;
	return state.work_ns <= now_ns / TIME_PER_WORK_IN_RISE ? 16 : 1;
}

static bool is_worthwhile(uint64_t rss, int64_t heap, uint64_t now_ns, enum hl_occasion occasion)
{
	uint64_t highest = HL_MAX(state.highest_rss, FIRST_RSS), latest = state.latest->rss_bytes;
	uint64_t moved = (uint64_t)HL_MAX(heap - state.latest_heap, state.latest_heap - heap);
	bool is_at_top = occasion == HL_AT_SPIKE || heap < state.top_heap - state.top_heap / 64;

	if (occasion == HL_AT_END)
		return true;
	if (rss >= state.highest_rss && is_amid_release(rss, now_ns))
		return false;
	if (exceeds(rss, highest, urgent_rise(is_at_top, now_ns)))
		return true;
	if (now_ns < state.affordable_ns)
		return false;
	return now_ns >= state.latest->time_ns + PERIOD_NS || exceeds(rss, highest, 32) ||
	       (latest && exceeds(latest + moved, latest, 32));
}

/* Takes a census, and again with more room if it has found absent bytes in too many cells. */
static bool survey(struct census *census, const struct hl_usage *usage, struct hl_counts heap,
                   struct held_locks held)
{
	bool is_taken;

	do {
		bool traces = held.storage && hl_cell_rows_begin();
		*census = (struct census){ .usage = usage,
			                   .absent = { .peek.is_sandboxed = usage->is_sandboxed,
			                               .has_sized_blocks = heap.pooled_blocks > 0 },
			                   .traces_heap = traces,
			                   .traces_all = traces &&
			                                 (uint64_t)usage->rss_bytes >= state.highest_rss };
		census->traces_pools = census->traces_all && held.pools;
		if (!hl_resident_open(&census->resident, usage->is_sandboxed))
			return false;
		is_taken = take_census(census);
		hl_resident_close(&census->resident);
		hl_peek_close(&census->absent.peek);
	} while (is_taken && census->traces_all && hl_cell_rows_have_overflowed());
	return is_taken;
}

/* A bit for each space whose absent bytes are known. */
static uint32_t traced_spaces(const struct census *census)
{
	uint32_t all = (1U << HL_SPACE_COUNT) - 1;

	return census->traces_pools || !hl_pools_are_used() ? all : all & ~(1U << HL_SPACE_POOLS);
}

/* False if it could not. Else *rss has the sample's parts. */
static bool take_sample(const struct hl_usage *usage, struct hl_counts heap, uint64_t now_ns,
                        struct held_locks held, struct hl_rss_parts *rss)
{
	struct census census;
	uint64_t private_mapped;

	if (!survey(&census, usage, heap, held))
		return false;
	struct hl_residency parts = divide(usage, &census, heap, &private_mapped);
	uint64_t work_ns = census.resident.work_ns + census.absent.work_ns;
	parts.flags |= flags_of(&census, usage, (uint64_t)heap.live);
	if (census.traces_all && !census.resident.has_failed)
		work_ns += hl_cell_rows_write(&parts, traced_spaces(&census));
	store(parts, now_ns);
	if (held.storage && state.highest == state.latest)
		hl_cell_rows_replace();
	*rss = (struct hl_rss_parts){ .own = parts.own_bytes,
		                      .shared = parts.file_bytes + parts.mapped_bytes - private_mapped,
		                      .allocator = parts.in_use_bytes + parts.header_bytes + parts.kept_bytes,
		                      .mapped = private_mapped,
		                      .rest = parts.other_bytes };
	state.latest_heap = state.top_heap = heap.live;
	state.work_ns += work_ns;
	state.affordable_ns = now_ns + work_ns * TIME_PER_WORK;
	return true;
}

void hl_residency_consider(const struct hl_usage *usage, uint64_t now_ns, enum hl_occasion occasion)
{
	struct hl_counts heap = hl_threads_sum();
	struct hl_rss_parts rss;

	hl_sweep_note_rss(usage->rss_bytes);
	heap.live = HL_MAX(heap.live, 0);
	state.top_heap = HL_MAX(state.top_heap, heap.live);
	if (!state.slots || usage->rss_bytes < 0 || usage->file_bytes < 0 || usage->shared_bytes < 0 ||
	    !is_worthwhile((uint64_t)usage->rss_bytes, heap.live, now_ns, occasion))
		return;
	struct held_locks held = { .pools = hl_pools_are_used() &&
		                            (uint64_t)usage->rss_bytes >= state.highest_rss &&
		                            hl_pools_hold() };
	held.storage = hl_lock(&hl_storage_lock);
	bool is_taken = take_sample(usage, heap, now_ns, held, &rss);
	if (held.storage)
		hl_unlock(&hl_storage_lock);
	if (held.pools)
		hl_pools_release();
	if (is_taken)
		hl_unseen_note(usage, rss, occasion == HL_AT_END);
}
