/* record.h: records a block of a built-in allocator, by whichever path is open. Threads: any. */
#ifndef HL_BUILTIN_RECORD_H
#define HL_BUILTIN_RECORD_H

#include "builtin/entry.h"

/* After the real call. Not for the allocator behind malloc. */
void hl_builtin_record_alloc(const struct hl_hooked_allocator *allocator, void *block, size_t size,
                             size_t requested, const struct hl_hook_frame *hook);
/* Before the real call. */
void hl_builtin_record_free(const struct hl_hooked_allocator *allocator, void *block);

/* The rest are the fast paths. They return false if they are closed, or decline. */

enum hl_builtin_path { HL_BUILTIN_PROFILE, HL_BUILTIN_PYTHON, HL_BUILTIN_SAMPLED };

/* The thread's cell for the stack, or 0 where only the general path can tell. */
uint32_t hl_builtin_native_cell(struct hl_thread *thread, size_t requested, const struct hl_hook_frame *hook);
uint32_t hl_builtin_python_cell(struct hl_thread *thread, const struct hl_hook_frame *hook);

/* `code` is that of the block's size. */
HL_INLINE bool hl_builtin_try_alloc(enum hl_builtin_path path, void *block, unsigned code, size_t requested,
                                    const struct hl_hook_frame *hook)
{
	static const enum hl_path paths[] = { HL_PATH_SIZED, HL_PATH_POOLS, HL_PATH_SAMPLED_POOLS };
	struct hl_thread *thread = hl_call_begin_fast(paths[path], hook);

	if (HL_UNLIKELY(!thread))
		return false;
	if (path == HL_BUILTIN_SAMPLED)
		return hl_sized_try_unpicked_alloc(thread, block, code, requested, hook);
	if (path == HL_BUILTIN_PYTHON)
		return hl_sized_try_alloc(thread, hl_builtin_python_cell(thread, hook), block, code,
		                          requested);
	const struct hl_signature *known = hl_blocks_signature(thread, hook);
	uint32_t id = HL_LIKELY(known) ? known->value : hl_builtin_native_cell(thread, requested, hook);
	return hl_sized_try_alloc(thread, id, block, code, requested);
}

/* A release takes no stack, so Python makes no difference to it. */
HL_INLINE struct hl_thread *hl_builtin_begin_release(enum hl_builtin_path path, const void *frame)
{
	return hl_call_begin_fast(
		path == HL_BUILTIN_SAMPLED ? HL_PATH_SAMPLED_POOLS : HL_PATH_SIZED | HL_PATH_POOLS, frame);
}

HL_INLINE bool hl_builtin_try_free(enum hl_builtin_path path, void *block)
{
	bool is_sampled = path == HL_BUILTIN_SAMPLED;
	struct hl_thread *thread = hl_builtin_begin_release(path, __builtin_dwarf_cfa());

	return HL_LIKELY(thread) &&
	       (is_sampled ? hl_sized_try_unpicked_free(thread, block) : hl_sized_try_free(thread, block));
}

/* NULL unless there is no profile, and the thread is ready to count. */
HL_INLINE struct hl_thread *hl_builtin_counting_thread(void)
{
	uintptr_t guard = hl_tls.guard;
	unsigned plain = HL_LOAD(hl_current.paths) & (HL_PATH_PLAIN_COUNT | HL_PATH_PLAIN_PROFILE);

	if (!guard)
		__builtin_unreachable();
	return HL_LIKELY(plain == HL_PATH_PLAIN_COUNT && !(guard & 1)) ? (struct hl_thread *)guard : NULL;
}

#endif
