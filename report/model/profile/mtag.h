/* mtag.h: the figures of a malloc-tag snapshot that a profile lacks, with their keys in its JSON. They are
 * kept so that a snapshot can be shown and written again. */
#ifndef HL_MODEL_PROFILE_MTAG_H
#define HL_MODEL_PROFILE_MTAG_H

#include <stdbool.h>
#include <stdint.h>

#define HL_MTAG_TREE "tree_for_TID"
#define HL_MTAG_SCOPE "scope_"
#define HL_MTAG_RULE "Rule#"

/* Linux gives no thread an id from here on. A tree whose thread's id is unknown or taken gets such an id. */
enum { HL_MTAG_FIRST_MADE_UP_TID = 1 << 22 };

enum hl_mtag_call { HL_MTAG_MALLOC, HL_MTAG_REALLOC, HL_MTAG_CALLOC, HL_MTAG_FREE, HL_MTAG_CALLS };

static const char *const hl_mtag_call_keys[HL_MTAG_CALLS] = { "nCallsTo_malloc", "nCallsTo_realloc",
	                                                      "nCallsTo_calloc", "nCallsTo_free" };

struct hl_mtag_tree {
	int64_t node_limit, refused_scopes, lost_frees, vm_size;
	bool has_number; /* an earlier merge gave the tree `number` as its TID, which is no thread's */
	int number;
};

enum hl_mtag_size { HL_MTAG_UNTRACKED, HL_MTAG_OWN, HL_MTAG_VM, HL_MTAG_RSS, HL_MTAG_SIZES };

static const char *const hl_mtag_size_keys[HL_MTAG_SIZES] = { "nBytesAllocBeforeInit",
	                                                      "nBytesMallocTagSelfUsage", "vmSizeNowBytes",
	                                                      "vmRSSNowBytes" };

struct hl_mtag_snapshot {
	bool is_there;
	const char *started, *taken; /* local times, as in the file */
	int64_t sizes[HL_MTAG_SIZES];
};

#endif
