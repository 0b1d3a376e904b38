/* record_extras.h: what a process without a profile reports beyond the record's fixed columns. These are
 * extended attributes of the record's file. A reader must work without them, since a copy or a file system
 * may drop them. */
#ifndef HL_COMMON_FORMAT_RECORD_EXTRAS_H
#define HL_COMMON_FORMAT_RECORD_EXTRAS_H

#include "common/format/child_entry.h"
#include "common/format/profile.h"
#include "common/sys/sys.h"

#define HL_EXTRAS_ATTRIBUTE "user.heapline.annex"
/* Holds child_count of struct hl_child_entry. The limit keeps both attributes within the one block that ext4
 * has for them. */
#define HL_CHILDREN_ATTRIBUTE "user.heapline.children"
enum { HL_MOST_CHILDREN_IN_EXTRAS = 48 };

/* Little-endian. Fields are as in the profile's header. A later writer may append more. */
struct hl_record_extras {
	uint32_t calls; /* low half of allocs + frees: extras that do not match the record are ignored */
	uint32_t flags, losses;
	struct hl_rss_check rss_check;
	int32_t parent_pid;
	uint64_t start_unix_ns;
	uint32_t exit_code;
	uint32_t child_count; /* 0 unless the record is complete */
};

/* The content of both attributes. */
struct hl_record_attributes {
	struct hl_record_extras extras;
	const struct hl_child_entry *children;
};

static inline void hl_record_attributes_store(int fd, const struct hl_record_attributes *attributes)
{
	if (!attributes)
		return;
	HL_SYS(SYS_fsetxattr, fd, HL_EXTRAS_ATTRIBUTE, &attributes->extras, sizeof attributes->extras, 0);
	if (attributes->extras.child_count)
		HL_SYS(SYS_fsetxattr, fd, HL_CHILDREN_ATTRIBUTE, attributes->children,
		       attributes->extras.child_count * sizeof *attributes->children, 0);
}

#endif
