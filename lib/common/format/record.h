/* record.h: the three-line CSV record. Other programs parse it, so its text is fixed to the letter. */
#ifndef HL_COMMON_FORMAT_RECORD_H
#define HL_COMMON_FORMAT_RECORD_H

#include "common/format/child_entry.h"
#include "common/format/profile.h"
#include "common/sys/strbuf.h"

#define HL_RECORD_MAGIC "# heapline "
#define HL_RECORD_COLUMNS_1 \
	"rank,host,pid,job,elapsed_s,allocs,frees,peak_heap_bytes,peak_heap_time_s," \
	"live_heap_at_exit_bytes,vmhwm_bytes,vmrss_at_exit_bytes"
#define HL_RECORD_COLUMNS HL_RECORD_COLUMNS_1 ",complete"
/* A full copy-on-write disk cannot overwrite a record, but usually still has room for metadata. The final
 * record then goes to this extended attribute of the interim record. */
#define HL_RECORD_ATTRIBUTE "user.heapline.record"

enum { HL_RECORD_VERSION = 2, HL_RECORD_MAX_SIZE = 640, HL_RECORD_FIELD_SIZE = 72 };

struct hl_record {
	int rank, pid;
	char host[HL_RECORD_FIELD_SIZE], job[HL_RECORD_FIELD_SIZE];
	uint64_t elapsed_ns, peak_time_ns;
	uint64_t allocs, frees, peak_bytes, live_bytes;
	int64_t vmhwm_bytes, vmrss_bytes; /* -1 if unknown */
	bool complete;
};

/* Copies a host or job name, without what would break the CSV or run as a spreadsheet formula. */
void hl_record_set_field(char field[HL_RECORD_FIELD_SIZE], const char *value);

void hl_record_format(struct hl_strbuf *text, const struct hl_record *record);

/* Reads who wrote the record at `path`: rank, host, pid, job, elapsed and complete. The result decides what
 * heapline may replace, so only the exact text of hl_record_format or of version 1 is accepted. Returns 0,
 * -EINVAL or another errno. */
int hl_record_read_owner(const char *path, struct hl_record *record);
/* As hl_record_read_owner, for content that is in a buffer of HL_RECORD_MAX_SIZE and ends in a NUL. */
int hl_record_parse_owner(const char *content, size_t length, struct hl_record *record);

/* A process without a profile reports more in two extended attributes of its record. A reader must work
 * without them, since a copy or a file system may drop them. */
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

/* `attributes` may be NULL. */
void hl_record_attributes_store(int fd, const struct hl_record_attributes *attributes);

#endif
