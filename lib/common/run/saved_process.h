/* saved_process.h: what the record and the profile of another process say about it: whose they are, and
 * whether it has exited. It decides what a new run may delete. No malloc. One thread at a time. */
#ifndef HL_COMMON_RUN_SAVED_PROCESS_H
#define HL_COMMON_RUN_SAVED_PROCESS_H

#include "common/format/record.h"

/* A run has the highest value among its processes. */
enum hl_liveness {
	HL_LIVENESS_EXITED,
	HL_LIVENESS_KILLED,  /* it is gone, and did not exit */
	HL_LIVENESS_UNKNOWN, /* it has not exited, and only its own host could tell more */
	HL_LIVENESS_RUNNING,
};

struct hl_saved_process {
	struct hl_record owner; /* rank, host, pid and job */
	bool has_record, has_profile;
	bool is_caller;  /* the profile is of the calling process, or of an image that it had before exec */
	uint64_t run_id; /* 0 unless the profile was read */
	uint64_t began_ns, written_ns; /* Unix time */
	enum hl_liveness liveness;
};

/* Reads the record of that name and the profile beside it. False if heapline wrote neither. */
bool hl_saved_process_read(struct hl_saved_process *process, const char *record);

/* The same for an entry of a folder, so that each process is found once: by its record, or by its profile
 * if the record is missing, empty or edited. `path` then becomes the record's name. A profile is not read if
 * the record says that the process exited. */
bool hl_saved_process_read_entry(struct hl_saved_process *process, char *path);

#endif
