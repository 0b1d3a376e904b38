#include "track/time/residency.h"

#include "base/allocator.h"
#include "base/memory.h"
#include "base/proc/resident.h"
#include "base/program.h"
#include "common/sys/sys.h"
#include "python/interpreter.h"
#include "store/chunks.h"
#include "track/spaces.h"
#include "track/sweep.h"
#include "track/thread.h"
#include "track/time/unseen.h"

/* One slot is written while the highest and the latest sample stay readable. */
enum { SLOTS = 3 };
enum { VAST_RANGE = 256 << 20 };
enum { FIRST_RSS = 4 << 20, LEAST_CHANGE = 256 << 10, PERIOD_NS = 250000000, TIME_PER_WORK = 400 };

static struct residency {
	struct hl_residency *slots;
	const struct hl_residency *highest, *latest;
	int64_t latest_heap, top_heap; /* at the latest sample, and the most since */
	uint64_t affordable_ns;
} state;

/* Resident bytes of each kind of region. They may overlap, and other threads ran while they were counted. */
struct census {
	const struct hl_usage *usage; /* the kernel's totals */
	struct hl_resident resident;
	bool is_vast_pass;
	uint64_t allocator, allocator_size; /* outside the blocks */
	uint64_t blocks, blocks_size;
	uint64_t mappings[HL_MAPPING_FILE];
	uint64_t own, own_files;
};

void hl_residency_reset(void)
{
	static const struct hl_residency none;

	state = (struct residency){ .slots = hl_chunk_add_full(HL_CHUNK_RESIDENCY, sizeof none, 1, SLOTS),
		                    .highest = &none,
		                    .latest = &none };
}

/* The part of a range that is in none of `others`, a list that ends with NULL. */
static uint64_t count_outside(struct hl_resident *resident, uintptr_t start, uintptr_t end,
                              const struct hl_ranges *const *others)
{
	uint64_t bytes = 0;

	while (start < end) {
		struct hl_range next = { .start = end, .end = end };
		for (const struct hl_ranges *const *set = others; *set; set++) {
			const struct hl_range *range = hl_ranges_after(*set, start);
			if (range && range->start < next.start)
				next = *range;
		}
		bytes += hl_resident_bytes(resident, start, next.start);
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

/* Adds the range's resident bytes to *sum. A range that is far larger than RSS is mostly reserved addresses.
 * Such ranges are left to a second pass, which takes them a part at a time, and only while some RSS is
 * unexplained. */
static void count_range(struct census *census, struct hl_range range, uint64_t *sum)
{
	static const struct hl_ranges *const none[] = { NULL };
	const struct hl_ranges *const *excluded = sum == &census->allocator ? other_sets : none;
	bool is_vast = range.end - range.start > 4 * (uint64_t)census->usage->rss_bytes + VAST_RANGE;

	if (is_vast != census->is_vast_pass)
		return;
	while (range.start < range.end &&
	       !(is_vast && (census->resident.is_incomplete || is_explained(census)))) {
		uintptr_t end = is_vast ? HL_MIN(range.end, range.start + VAST_RANGE) : range.end;
		*sum += count_outside(&census->resident, range.start, end, excluded);
		range.start = end;
	}
}

static void count_pass(struct census *census, struct hl_range program_break)
{
	count_range(census, program_break, &census->allocator);
	EACH_RANGE (range, &hl_regions.allocator) {
		if (!hl_regions_is_current(range))
			continue;
		count_range(census, *range, &census->allocator);
		census->allocator_size += census->is_vast_pass ? 0 : range->end - range->start;
	}
	EACH_RANGE (range, &hl_regions.blocks) {
		count_range(census, *range, &census->blocks);
		census->blocks_size += census->is_vast_pass ? 0 : range->end - range->start;
	}
	EACH_RANGE (range, &hl_regions.spaces[HL_SPACE_MAPPINGS])
		if (range->kind < HL_MAPPING_FILE)
			count_range(census, *range, &census->mappings[range->kind]);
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
	census->own_files = hl_storage.is_mapped ? hl_header->used_size : 0;
	census->own = hl_ranges_bytes_used(&hl_regions.allocator);
	for (const struct hl_ranges *const *set = other_sets; *set; set++)
		census->own += hl_ranges_bytes_used(*set);
	count_library(census);
	census->own += count_own_memory(&census->resident);
	count_pass(census, program_break);
	census->is_vast_pass = true;
	count_pass(census, program_break);
	hl_unlock(&hl_own_memory.lock);
	hl_regions_unlock();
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
 * *private_mapped is the part of mapped_bytes that is neither shared nor stacks. */
static struct hl_residency divide(const struct hl_usage *usage, const struct census *census,
                                  struct hl_counts heap, uint64_t *private_mapped)
{
	uint64_t rss = (uint64_t)usage->rss_bytes, live = (uint64_t)heap.live;
	uint64_t blocks = hl_trusted.inherited_blocks + heap.allocs - heap.frees;
	uint64_t headers = blocks - HL_MIN(blocks, (uint64_t)HL_MAX(heap.pooled_blocks, 0));
	uint64_t anonymous = rss, files = take_from(&anonymous, (uint64_t)usage->file_bytes);
	uint64_t shared = take_from(&anonymous, (uint64_t)usage->shared_bytes);
	struct hl_residency parts = { .rss_bytes = rss, .heap_bytes = live };

	parts.mapped_bytes = take_from(&shared, census->mappings[HL_MAPPING_SHARED]);
	files += shared;
	parts.own_bytes = take_from(&files, census->own_files) + take_from(&anonymous, census->own);
	parts.file_bytes = files;

	uint64_t allocator = take_from(&anonymous, census->allocator);
	parts.in_use_bytes = take_from(&allocator, live - HL_MIN(live, census->blocks_size));
	parts.header_bytes = take_from(&allocator, hl_allocator.is_glibc ? headers * sizeof(size_t) : 0);
	/* Blocks that were left out cannot be told from free ones. */
	parts.flags = HL_LOAD(hl_header->flags) & HL_FLAG_PARTIAL || hl_python.has_uncounted_blocks
	                      ? HL_RESIDENCY_GAPS
	                      : 0;
	parts.kept_bytes = parts.flags ? 0 : allocator;
	parts.in_use_bytes += take_from(&anonymous, HL_MIN(census->blocks, live - parts.in_use_bytes));
	*private_mapped = take_from(&anonymous, census->mappings[HL_MAPPING_PRIVATE]);
	parts.mapped_bytes += *private_mapped + take_from(&anonymous, census->mappings[HL_MAPPING_STACK]);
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
	if (parts.rss_bytes >= state.highest->rss_bytes)
		state.highest = slot;
}

static bool exceeds(uint64_t value, uint64_t base, unsigned fraction)
{
	return value > base + base / fraction + LEAST_CHANGE;
}

static bool is_worthwhile(uint64_t rss, int64_t heap, uint64_t now_ns, enum hl_occasion occasion)
{
	uint64_t highest = HL_MAX(state.highest->rss_bytes, FIRST_RSS), latest = state.latest->rss_bytes;
	uint64_t moved = (uint64_t)HL_MAX(heap - state.latest_heap, state.latest_heap - heap);
	bool is_at_top = occasion == HL_AT_SPIKE || heap < state.top_heap - state.top_heap / 64;

	/* RSS cannot often grow by this much, so these samples are always affordable. */
	if (occasion == HL_AT_END || exceeds(rss, highest, is_at_top ? 32 : 1))
		return true;
	if (now_ns < state.affordable_ns)
		return false;
	return now_ns >= state.latest->time_ns + PERIOD_NS || exceeds(rss, highest, 32) ||
	       (latest && exceeds(latest + moved, latest, 32));
}

void hl_residency_consider(const struct hl_usage *usage, uint64_t now_ns, enum hl_occasion occasion)
{
	struct hl_counts heap = hl_threads_sum();
	struct census census = { .usage = usage };

	hl_sweep_note_rss(usage->rss_bytes);
	heap.live = HL_MAX(heap.live, 0);
	state.top_heap = HL_MAX(state.top_heap, heap.live);
	if (!state.slots || usage->rss_bytes < 0 || usage->file_bytes < 0 || usage->shared_bytes < 0 ||
	    !is_worthwhile((uint64_t)usage->rss_bytes, heap.live, now_ns, occasion) ||
	    !hl_resident_open(&census.resident, usage->is_sandboxed))
		return;
	bool is_taken = take_census(&census);
	hl_resident_close(&census.resident);
	if (!is_taken)
		return;
	uint64_t private_mapped;
	struct hl_residency parts = divide(usage, &census, heap, &private_mapped);
	parts.flags |= flags_of(&census, usage, (uint64_t)heap.live);
	store(parts, now_ns);
	struct hl_rss_parts rss = { .own = parts.own_bytes,
		                    .shared = parts.file_bytes + parts.mapped_bytes - private_mapped,
		                    .allocator = parts.in_use_bytes + parts.header_bytes + parts.kept_bytes,
		                    .mapped = private_mapped,
		                    .rest = parts.other_bytes };
	hl_unseen_note(usage, rss, occasion == HL_AT_END);
	state.latest_heap = state.top_heap = heap.live;
	state.affordable_ns = now_ns + census.resident.work_ns * TIME_PER_WORK;
}
