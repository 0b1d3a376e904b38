#include "track/trace.h"

#include "base/clock.h"
#include "common/sys/sys.h"
#include "python/stack.h"
#include "store/storage.h"
#include "track/cells.h"
#include "track/stacks/stack_quota.h"
#include "track/stacks/tree.h"

/* Holds hl_storage_lock. */
static uint32_t node_within_quota(struct hl_level *level)
{
	uint32_t node = hl_tree_find(level);
	struct hl_level *shortened = node ? NULL : hl_stack_quota_shorten(level);

	if (shortened && !(node = hl_tree_find(shortened)))
		node = hl_stack_quota_node_of(shortened, HL_EXEMPT_NONE);
	return node;
}

uint32_t hl_trace_node(struct hl_thread *thread, const struct hl_hook_frame *hook)
{
	struct hl_level *level = thread ? hl_capture(&thread->stack, hook) : NULL;

	if (!level || level->node || !hl_lock(&hl_storage_lock))
		return level ? level->node : 0;
	uint32_t node = hl_stack_quota_is_ample(0) ? hl_tree_node_of(level) : node_within_quota(level);
	hl_unlock(&hl_storage_lock);
	return node;
}

void hl_trace_end(const struct hl_thread *thread, struct hl_trace_event *event)
{
	if (event->call) {
		event->time_ns = hl_clock_ns();
		event->tid = thread ? thread->tid : (int32_t)HL_SYS(SYS_gettid);
		event->thread = thread ? thread->owner->thread_id : 0;
		hl_trace_file_add(event);
	}
	hl_unlock(&hl_trace_lock);
}
