/* recording.h: the stacks of one profile while they are still addresses. Every id in it has been checked:
 * id N is items[N - 1] of its array, and a node's parent has a lower id. */
#ifndef HL_MODEL_PROFILE_RECORDING_H
#define HL_MODEL_PROFILE_RECORDING_H

#include "report/model/groups.h"
#include "report/model/pack.h"
#include "report/model/profile/data.h"

/* A binary as it was when the program ran. */
struct hl_module {
	const char *path, *build_id;       /* empty if unknown */
	uint64_t file_size, file_mtime_ns; /* 0 if unknown */
	uint64_t start;                    /* where it was loaded */
	int running_pid; /* of a process on this machine that loaded it and still runs, or 0 */
};

struct hl_function {
	const char *name, *file; /* empty if unknown */
	uint32_t origin;         /* enum hl_origin, or one of a later writer's */
};

struct hl_recorded_group {
	struct hl_group group;
	int64_t peak_bytes; /* of pools */
};

struct hl_recording {
	struct hl_strings strings;
	HL_ARRAY(struct hl_module) modules;
	HL_ARRAY(struct hl_function) functions;
	HL_ARRAY(struct hl_frame_entry) frames;
	HL_ARRAY(struct hl_node_entry) nodes;
	HL_ARRAY(struct hl_recorded_group) groups; /* outside the heap, a site's scope is an id here, or 0 */
	/* With the recording's nodes. A node may come once for each thread and tag. */
	HL_ARRAY(struct hl_site) sites[HL_SPACE_COUNT];
	struct hl_history history;
	struct hl_profile_data *data; /* all that needs no names. Naming adds the sites and the history */
	const struct hl_pack *pack;   /* where its names are, if it is from one */
	int running_pid;              /* set it before naming, if the process still runs on this machine */
	bool wants_history;           /* set it before reading: a history can be as large as all the rest */
	bool wants_threads;           /* set it before reading. Sites and changes then have a scope */
	bool wants_named_nodes;       /* set it before naming, for a trace */
	bool is_hidden;               /* it was recorded with info:hidden */
};

void hl_recording_free(struct hl_recording *recording);

#endif
