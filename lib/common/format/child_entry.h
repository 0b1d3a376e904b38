/* child_entry.h: what a parent stores about a child process, in its profile or in an attribute of its record.
 *
 * The parent does not know whether a child has a record. The report finds that out, by matching the entries
 * with the processes that it has read. */
#ifndef HL_COMMON_FORMAT_CHILD_ENTRY_H
#define HL_COMMON_FORMAT_CHILD_ENTRY_H

#include <stdbool.h>
#include <stdint.h>

enum { HL_CHILD_NAME_SIZE = 20, HL_MOST_CHILD_ENTRIES = 4096 };

enum hl_child_kind {
	HL_CHILD_BY_PID = 0,
	HL_CHILD_SHELL = 1,  /* run by system or popen, which give no pid: only its times identify it */
	HL_CHILD_FOLDED = 2, /* `count` earlier children that ended alike, with the highest of their sizes */
	HL_CHILD_OTHERS = 3, /* any number of children that were reaped by calls that have no hook */
	/* Not a child: the signal in wait_status was sent at end_unix_ns to `pid`, which may be a later
	 * descendant. */
	HL_CHILD_SIGNAL = 4,
};

enum hl_child_flag {
	HL_CHILD_HAS_SIZE = 1 << 0,   /* it has ended, and the kernel reported its memory use */
	HL_CHILD_HAS_STATUS = 1 << 1, /* wait_status is known */
	/* It died of a signal that its parent sent. Without a status: its parent sent SIGTERM or SIGKILL. */
	HL_CHILD_BY_PARENT = 1 << 2,
	HL_CHILD_RSS_IS_SHARED = 1 << 3, /* max_rss_bytes may be that of an earlier sibling */
	HL_CHILD_IS_FILTERED = 1 << 4, /* filter:exe or filter:childs is set, so it need not have a record */
	HL_CHILD_GROUP_SIGNALLED = 1 << 5, /* its parent asked its whole process group to end */
};

struct hl_child_entry {
	uint64_t start_unix_ns; /* it began after this; 0 if unknown */
	uint64_t end_unix_ns;   /* it ended before this; 0 if it was not seen to end */
	/* The kernel's ru_maxrss, and its page faults times the page size. Both cover the descendants that
	 * the child waited for. */
	uint64_t max_rss_bytes, faulted_bytes;
	int32_t pid;
	uint32_t count; /* of children; 0 in an entry that is not in use */
	uint16_t wait_status;
	uint8_t kind, flags;
	char name[HL_CHILD_NAME_SIZE]; /* of its program; may be empty, and need not end with a NUL */
};

_Static_assert(sizeof(struct hl_child_entry) == 64, "the file format fixes this size");

/* ru_maxrss begins at the parent's RSS, and exec does not reset it. So it is the child's own figure only if
 * it is above the parent's VmHWM, by more than the pages that lie between fork and exec. */
static inline bool hl_child_rss_is_own(const struct hl_child_entry *child, int64_t parent_vmhwm_bytes)
{
	const int64_t slack_bytes = 1 << 20;

	return !(child->flags & HL_CHILD_RSS_IS_SHARED) &&
	       (int64_t)child->max_rss_bytes - slack_bytes > parent_vmhwm_bytes;
}

/* The child's peak RSS. Where ru_maxrss is not its own, the pages that it touched are a second limit. */
static inline uint64_t hl_child_peak_rss(const struct hl_child_entry *child, int64_t parent_vmhwm_bytes)
{
	return hl_child_rss_is_own(child, parent_vmhwm_bytes) || child->max_rss_bytes < child->faulted_bytes
	               ? child->max_rss_bytes
	               : child->faulted_bytes;
}

#endif
