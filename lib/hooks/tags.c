/* The tag functions of heapline.h. */
#define HEAPLINE_BUILDING
#include "heapline.h"

#include "hooks/call.h"
#include "store/chunks.h"
#include "track/tags.h"

#include <string.h>

/* The thread's state, if its tag can be changed without the general path. Otherwise NULL. */
HL_INLINE struct hl_thread *ready_thread(void)
{
	uintptr_t guard = hl_tls.guard;

	if (HL_UNLIKELY(HL_LOAD(hl_current.mode) != HL_MODE_PROFILE || guard & 1 || hl_tls.unstored_tags))
		return NULL;
	if (!guard)
		__builtin_unreachable();
	return (struct hl_thread *)guard;
}

static HL_NOINLINE void push_in_general(const char *name)
{
	struct hl_hook_call call;
	bool is_stored = false;

	if (HL_LOAD(hl_current.mode) != HL_MODE_COUNT && hl_call_begin(&call, __builtin_dwarf_cfa())) {
		if (call.mode == HL_MODE_PROFILE && !call.thread)
			hl_note_flag(HL_FLAG_TAGS_LOST);
		else if (call.mode == HL_MODE_PROFILE && !hl_tls.unstored_tags)
			is_stored = hl_tags_push(call.thread, name ? name : "(null)");
		hl_guard_restore(call.guard);
	}
	hl_tls.unstored_tags += !is_stored;
}

static HL_NOINLINE void push_if_named(struct hl_thread *thread, const struct hl_tag *tag, const char *name)
{
	if (name && strcmp(tag->name, name) == 0)
		hl_tags_visit(thread, tag);
	else
		push_in_general(name);
}

HL_EXPORT void heapline_tag_push(const char *name)
{
	struct hl_thread *thread = ready_thread();
	const struct hl_tag *tag = thread ? *hl_tags_cache_slot(thread, name) : NULL;

	if (HL_UNLIKELY(!thread || tag->parent != thread->tag))
		push_in_general(name);
	else if (tag->constant == name)
		hl_tags_visit(thread, tag);
	else
		push_if_named(thread, tag, name);
}

static HL_NOINLINE void pop_in_general(void)
{
	struct hl_hook_call call;

	if (hl_tls.unstored_tags) {
		hl_tls.unstored_tags--;
	} else if (hl_call_begin(&call, __builtin_dwarf_cfa())) {
		if (call.mode == HL_MODE_PROFILE && call.thread && !hl_tls.unstored_tags)
			hl_tags_pop(call.thread);
		else if (hl_tls.unstored_tags) /* a forked child could not reopen its parent's tags */
			hl_tls.unstored_tags--;
		hl_guard_restore(call.guard);
	}
}

HL_EXPORT void heapline_tag_pop(void)
{
	struct hl_thread *thread = ready_thread();

	if (HL_LIKELY(thread))
		hl_tags_pop(thread);
	else
		pop_in_general();
}
