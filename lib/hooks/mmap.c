/* The hooks of mmap, mremap, munmap, shmat, shmdt and sbrk. No lock is held during the real call, which may
 * block for long, and which another library may have hooked too. Only the trace holds its lock, to keep its
 * order. */
#include "hooks/mmap.h"

#include "base/allocator.h"
#include "base/symbols.h"
#include "control/finish.h"
#include "hooks/call.h"
#include "hooks/shared_memory.h"
#include "hooks/taps/taps.h"
#include "python/call.h"
#include "python/stack.h"
#include "store/chunks.h"
#include "store/message.h"
#include "track/spaces.h"
#include "track/time/timeline.h"
#include "track/totals.h"
#include "track/trace.h"
#include "unwind/libunwind.h"
#include "unwind/object.h"

#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

enum { LARGE_MAPPING = 1 << 20 };

typedef void *mapper(void *address, size_t size, int access, int flags, int fd, off_t offset);

static struct {
	mapper *mmap, *mmap64;
	void *(*mremap)(void *address, size_t size, size_t new_size, int flags, ...);
	int (*munmap)(void *address, size_t size);
	void *(*sbrk)(intptr_t increment);
	uintptr_t page_size; /* set last */
} real;

void hl_mmap_prepare(void)
{
	if (HL_ACQUIRE(real.page_size))
		return;
	hl_allocator_find();
	real.mmap = hl_symbol_next("mmap").address;
	real.mmap64 = hl_symbol_next("mmap64").address;
	real.mremap = hl_symbol_next("mremap").address;
	real.munmap = hl_symbol_next("munmap").address;
	real.sbrk = hl_symbol_next("sbrk").address;
	HL_PUBLISH(real.page_size, getauxval(AT_PAGESZ));
}

static struct hl_range pages_of(const void *address, size_t size)
{
	return (struct hl_range){ .start = (uintptr_t)address,
		                  .end = (uintptr_t)address + HL_ROUND_UP(size, real.page_size) };
}

/* glibc's allocator does not call the hooks. Other allocators do, also from their own threads and
 * constructors. */
static bool is_from_allocator(const struct hl_hook_frame *hook)
{
	struct hl_object object;

	if (hl_tls.guard == HL_GUARD_UNCOUNTED || hl_tls.built_in_call ||
	    hl_allocator_has_code(hook->return_address) || hl_libunwind_holds(hook->return_address))
		return true;
	return !hl_allocator.is_glibc && hl_object_find(hook->return_address, &object) &&
	       object.map == hl_allocator.object;
}

enum caller { IGNORED, ALLOCATOR, PROGRAM };

static enum caller caller_of(const struct hl_hook_frame *hook)
{
	enum hl_mode mode = HL_ACQUIRE(hl_current.mode);

	hl_mmap_prepare();
	if (mode == HL_MODE_OFF || mode == HL_MODE_COUNT)
		return IGNORED;
	if (is_from_allocator(hook))
		return ALLOCATOR;
	return hl_start() == HL_MODE_PROFILE && HL_SETTING(C_MMAP) ? PROGRAM : IGNORED;
}

/* A signal handler may have forked since the caller was known, and this child may have no profile. */
static bool begin_recording(enum caller caller, struct hl_hook_call *call, const struct hl_hook_frame *hook)
{
	return caller == PROGRAM && hl_call_begin(call, hook) && call->mode == HL_MODE_PROFILE;
}

/* Reads RSS before a large unmapping. Afterwards, nothing would tell whether a new peak of RSS was a file or
 * private memory. */
static void look_at_peak_rss(const struct hl_hook_frame *hook)
{
	int64_t known = HL_LOAD(hl_trusted.vmhwm_bytes);
	struct hl_hook_call call;

	if (!hl_usage_may_have_passed(known + known / 32 + LARGE_MAPPING) || !hl_is_recording_here() ||
	    !hl_call_begin(&call, hook))
		return;
	if (call.mode == HL_MODE_COUNT)
		hl_totals_read_usage(false);
	else if (call.thread)
		hl_timeline_note_spike();
	hl_guard_restore(call.guard);
}

/* Returns the range, stamped so that its removal spares what another thread maps there after the real
 * call. */
static struct hl_range before_unmapping(enum caller caller, const void *address, size_t size,
                                        const struct hl_hook_frame *hook)
{
	struct hl_range removed = pages_of(address, size);
	struct hl_hook_call call;

	if (caller == PROGRAM && hl_taps_are_on())
		hl_taps_before_release(hook, size);
	if (begin_recording(caller, &call, hook)) {
		if (call.thread)
			hl_timeline_before_release(call.thread, size, HL_SPACE_MAPPINGS);
		hl_guard_restore(call.guard);
	}
	if (size >= LARGE_MAPPING && caller != ALLOCATOR && HL_ACQUIRE(hl_current.mode) > HL_MODE_OFF)
		look_at_peak_rss(hook);
	removed.stamp = caller == IGNORED && !hl_python_may_unmap_for_mimalloc(hook) ? 0 : hl_regions_stamp();
	return removed;
}

/* mremap keeps the kind of the mapping that it moves. */
static void apply_move(const struct hl_region_change *change)
{
	struct hl_region_change complete = *change;
	uintptr_t old_start = change->removed.start;

	if (change->added.kind == HL_MAPPING_AS_BEFORE) {
		const struct hl_range *old = hl_ranges_after(change->set, old_start);
		bool is_known = old && old->start <= old_start;
		complete.added.kind = is_known ? old->kind : HL_MAPPING_FILE;
		complete.added.segment = is_known && old->segment ? hl_segment_mark(change->added.start) : 0;
	}
	hl_space_apply(&complete);
	if (HL_LOAD(hl_pages.is_active))
		hl_pages_follow_mapping(change, change->added.kind == HL_MAPPING_AS_BEFORE);
}

/* Either range may be empty. `removed` has the hl_regions_stamp from before the call. */
static void submit_move(struct hl_range removed, struct hl_range added, size_t requested,
                        struct hl_level *level)
{
	struct hl_region_change change = { apply_move, .removed = removed, .added = added,
		                           .requested = requested };

	hl_space_submit(HL_SPACE_MAPPINGS, change, level);
}

static void record(enum caller caller, struct hl_range removed, struct hl_range added, size_t requested,
                   const struct hl_hook_frame *hook)
{
	struct hl_hook_call call;

	if (caller == ALLOCATOR)
		hl_regions_move_allocator(removed,
		                          (struct hl_range){ .start = added.start, .end = added.end });
	if (!begin_recording(caller, &call, hook))
		return;
	struct hl_level *level = NULL;
	if (!hl_thread_records() && requested) {
		hl_note_flag(HL_FLAG_PARTIAL);
		/* The new mapping is not recorded, but what it replaces is gone all the same. */
		added.stamp = hl_regions_stamp();
		submit_move(added, (struct hl_range){ 0 }, 0, NULL);
		added.end = added.start;
	} else if (call.thread && requested) {
		if (added.kind == HL_MAPPING_PRIVATE || added.kind == HL_MAPPING_AS_BEFORE)
			hl_taps_note_mapping(call.thread, hook, requested);
		hl_timeline_before_change(call.thread);
		level = hl_capture(&call.thread->stack, hook);
	}
	submit_move(removed, added, requested, level);
	hl_guard_restore(call.guard);
	hl_say_any_notice();
}

struct traced_call {
	struct hl_thread *thread;
	uint32_t node;
	bool has_begun;
};

static struct traced_call begin_trace(enum caller caller, bool maps, const struct hl_hook_frame *hook)
{
	struct traced_call traced = { 0 };
	struct hl_hook_call call;

	if (!HL_SETTING(TRACE_ENABLED) || !begin_recording(caller, &call, hook))
		return traced;
	traced.thread = call.thread;
	traced.node = maps && hl_thread_records() ? hl_trace_node(call.thread, hook) : 0;
	hl_guard_restore(call.guard);
	traced.has_begun = hl_trace_begin();
	return traced;
}

/* `call` is 0 if the real call failed. */
static void end_trace(struct traced_call traced, enum hl_trace_call call, struct hl_range removed,
                      struct hl_range added, size_t requested)
{
	if (!traced.has_begun)
		return;
	if (call && call != HL_TRACE_MUNMAP && !hl_thread_records())
		call = removed.start < removed.end ? HL_TRACE_MUNMAP : 0;
	struct hl_range subject = call == HL_TRACE_MUNMAP ? removed : added;
	struct hl_trace_event event = { .call = call,
		                        .address = subject.start,
		                        .size = requested,
		                        .usable_size = subject.end - subject.start,
		                        .node = traced.node };
	if (call == HL_TRACE_MREMAP) {
		event.old_address = removed.start;
		event.old_size = removed.end - removed.start;
	}
	hl_trace_end(traced.thread, &event);
}

static enum hl_mapping_kind kind_of(enum caller caller, int flags, int fd)
{
	bool is_shared = (flags & MAP_TYPE) != MAP_PRIVATE;

	if (flags & MAP_HUGETLB)
		return HL_MAPPING_HUGE;
	if (!(flags & MAP_ANONYMOUS))
		return is_shared && caller == PROGRAM ? hl_shared_file_kind(fd) : HL_MAPPING_FILE;
	if (is_shared)
		return HL_MAPPING_SHARED;
	return flags & (MAP_STACK | MAP_GROWSDOWN) ? HL_MAPPING_STACK : HL_MAPPING_PRIVATE;
}

HL_INLINE void *map(mapper *const *next, const struct hl_hook_frame *hook, void *address, size_t size,
                    int access, int flags, int fd, off_t offset)
{
	enum caller caller = caller_of(hook);
	bool is_pythons = caller != ALLOCATOR && hl_python_maps_for_mimalloc(hook, address, flags);

	if (caller == PROGRAM || is_pythons)
		hl_python_hook_if_idle(hook);
	if (is_pythons)
		caller = ALLOCATOR;
	if (caller == PROGRAM && flags & MAP_FIXED && hl_taps_are_on())
		hl_taps_before_release(hook, size);
	void *mapped = (*next)(address, size, access, flags, fd, offset);

	if (mapped != MAP_FAILED) {
		struct hl_range added = pages_of(mapped, size);
		added.kind = kind_of(caller, flags, fd);
		end_trace(begin_trace(caller, true, hook), HL_TRACE_MMAP, (struct hl_range){ 0 }, added,
		          size);
		record(caller, (struct hl_range){ 0 }, added, size, hook);
		if (caller == PROGRAM && flags & (MAP_POPULATE | MAP_LOCKED) && hl_taps_are_on())
			hl_taps_after_populating(hook, added.start, added.end);
	}
	HL_NO_TAIL_CALL();
	return mapped;
}

HL_EXPORT void *mmap(void *address, size_t size, int access, int flags, int fd, off_t offset)
{
	return map(&real.mmap, HL_HOOK_FRAME, address, size, access, flags, fd, offset);
}

HL_EXPORT void *mmap64(void *address, size_t size, int access, int flags, int fd, off64_t offset)
{
	return map(&real.mmap64, HL_HOOK_FRAME, address, size, access, flags, fd, offset);
}

HL_EXPORT int munmap(void *address, size_t size)
{
	enum caller caller = caller_of(HL_HOOK_FRAME);
	struct hl_range removed = before_unmapping(caller, address, size, HL_HOOK_FRAME);
	struct traced_call traced = begin_trace(caller, false, HL_HOOK_FRAME);
	int result = real.munmap(address, size);

	end_trace(traced, result == 0 ? HL_TRACE_MUNMAP : 0, removed, (struct hl_range){ 0 }, size);
	if (result == 0 && caller != ALLOCATOR && hl_python_may_unmap_for_mimalloc(HL_HOOK_FRAME))
		hl_regions_move_allocator(removed, (struct hl_range){ 0 });
	if (result == 0)
		record(caller, removed, (struct hl_range){ 0 }, 0, HL_HOOK_FRAME);
	HL_NO_TAIL_CALL();
	return result;
}

/* Like realloc, it charges the whole result to its own stack. */
HL_EXPORT void *mremap(void *address, size_t size, size_t new_size, int flags, ...)
{
	enum caller caller = caller_of(HL_HOOK_FRAME);
	struct hl_range removed =
		before_unmapping(caller, address, flags & MREMAP_DONTUNMAP ? 0 : size, HL_HOOK_FRAME);
	void *wanted = NULL;
	va_list rest;

	va_start(rest, flags);
	if (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP))
		wanted = va_arg(rest, void *);
	va_end(rest);
	struct traced_call traced = begin_trace(caller, true, HL_HOOK_FRAME);
	void *moved = real.mremap(address, size, new_size, flags, wanted);
	struct hl_range added = pages_of(moved, new_size);
	added.kind = HL_MAPPING_AS_BEFORE;
	end_trace(traced, moved != MAP_FAILED ? HL_TRACE_MREMAP : 0, removed, added, new_size);
	if (moved != MAP_FAILED)
		record(caller, removed, added, new_size, HL_HOOK_FRAME);
	HL_NO_TAIL_CALL();
	return moved;
}

HL_EXPORT void *shmat(int id, const void *address, int flags)
{
	HL_FIND_NEXT(shmat);
	enum caller caller = caller_of(HL_HOOK_FRAME);
	void *attached = next(id, address, flags);
	size_t size = caller == PROGRAM && attached != MAP_FAILED ? hl_segment_size(id) : 0;

	if (size) {
		struct hl_range added = pages_of(attached, size);
		added.kind = hl_segment_kind(added.start);
		added.segment = hl_segment_mark(added.start);
		end_trace(begin_trace(caller, true, HL_HOOK_FRAME), HL_TRACE_MMAP, (struct hl_range){ 0 },
		          added, size);
		record(caller, (struct hl_range){ 0 }, added, size, HL_HOOK_FRAME);
	}
	HL_NO_TAIL_CALL();
	return attached;
}

HL_EXPORT int shmdt(const void *address)
{
	HL_FIND_NEXT(shmdt);
	enum caller caller = caller_of(HL_HOOK_FRAME);
	struct hl_range removed = caller == PROGRAM ? hl_segment_at(address) : (struct hl_range){ 0 };
	size_t size = removed.end - removed.start;

	if (!size)
		return next(address);
	/* The segment's own stamp also spares what the program has mapped over parts of it. */
	before_unmapping(caller, (const void *)removed.start, size, HL_HOOK_FRAME);
	struct traced_call traced = begin_trace(caller, false, HL_HOOK_FRAME);
	int result = next(address);

	end_trace(traced, result == 0 ? HL_TRACE_MUNMAP : 0, removed, (struct hl_range){ 0 }, size);
	if (result == 0)
		record(caller, removed, (struct hl_range){ 0 }, 0, HL_HOOK_FRAME);
	HL_NO_TAIL_CALL();
	return result;
}

/* The pages that the break passes are a mapping of the program's, or else they would look like free space in
 * glibc's heap. glibc's allocator does not come this way. */
HL_EXPORT void *sbrk(intptr_t increment)
{
	enum caller caller = caller_of(HL_HOOK_FRAME);
	uint64_t stamp = hl_regions_stamp();
	void *before = real.sbrk(increment);

	if (caller != PROGRAM || (intptr_t)before == -1)
		return before;
	uintptr_t old_end = HL_ROUND_UP((uintptr_t)before, real.page_size);
	uintptr_t new_end = HL_ROUND_UP((uintptr_t)before + (uintptr_t)increment, real.page_size);
	struct hl_range removed = { .start = HL_MIN(new_end, old_end), .end = old_end, .stamp = stamp };
	struct hl_range added = { .start = old_end,
		                  .end = HL_MAX(new_end, old_end),
		                  .kind = HL_MAPPING_PRIVATE };
	size_t size = added.end - added.start;
	if (new_end != old_end) {
		end_trace(begin_trace(caller, size, HL_HOOK_FRAME), size ? HL_TRACE_MMAP : HL_TRACE_MUNMAP,
		          removed, added, size ? size : old_end - new_end);
		record(caller, removed, added, size, HL_HOOK_FRAME);
	}
	HL_NO_TAIL_CALL();
	return before;
}
