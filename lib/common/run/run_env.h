/* run_env.h: what all processes of a run share. Its first process, the root, makes it, and descendants get it
 * in the variable HEAPLINE_RUN. Each rank of `mpirun heapline ...` is a root. No malloc. */
#ifndef HL_COMMON_RUN_RUN_ENV_H
#define HL_COMMON_RUN_RUN_ENV_H

#include "common/run/cache_folder.h"
#include "common/run/identity.h"
#include "common/run/names.h"
#include "common/sys/file_id.h"

#include <limits.h>

#define HL_RUN_VARIABLE "HEAPLINE_RUN"
enum { HL_RUN_MAX_TEXT = 2 * PATH_MAX + sizeof(struct hl_cache_folder) + 416 };

enum hl_run_env_flag {
	HL_RUN_LAUNCHED = 1 << 0,        /* by the launcher, so records are written at start */
	HL_RUN_STREAM = 1 << 1,          /* `name` is a pipe or device: one record, at exit */
	HL_RUN_ROOT_IS_RANK = 1 << 2,    /* `name` is rank 0's, and the root writes under run.procs */
	HL_RUN_UNIQUE_TAG = 1 << 3,      /* no earlier launch had the same tag */
	HL_RUN_ROOT_LEFT_OUT = 1 << 4,   /* a filter excludes the root, so it has no record */
	HL_RUN_HAS_PEERS = 1 << 5,       /* other ranks may be writing under the same name and tag */
	HL_RUN_NAME_IN_COMMAND = 1 << 6, /* the program may use the name, so it stays free until exit */
	HL_RUN_RANK_IS_TAKEN = 1 << 7,   /* by another process, so the root writes under run.procs */
};

struct hl_run_env {
	uint64_t id; /* the low half is the tag of names.h */
	uint64_t flags;
	uint64_t start_unix_ns;
	uint64_t root_key; /* hl_identity_key of the root */
	uint64_t root_rank;
	uint64_t umask;    /* as the run began */
	uint64_t slots[2]; /* its slots in run.earlier: by its tag, and by its root's pid */
	uint64_t moved_to; /* 0 until the run is found in run.earlier */
	uint64_t pattern_hash, expansion_hash; /* of output:name, as given and as the root expanded it */
	struct hl_file_id root_stderr;
	struct hl_file_id stream; /* what a name such as /dev/stdout led to at the start */
	char folder[PATH_MAX];    /* where relative names start */
	char name[PATH_MAX];      /* absolute; empty if the run writes no file */
	/* The cache for binaries; its path may be empty. All processes use the root's, because a descendant's
	 * HOME may be a test's folder, which must stay as it is and where no report would look. */
	struct hl_cache_folder cache;
};

/* Makes the caller the root of a new run, and touches no file. `pattern` is output:name, and may be empty.
 * Returns 0, or a negative errno if the name is unusable. The run is then one without files. */
int hl_run_env_begin(struct hl_run_env *run, const struct hl_identity *self, const char *pattern,
                     char *const *environment);

/* Sets `path` to `pattern` as this process expands it, absolute and with symbolic links followed. Returns 0
 * or a negative errno. */
int hl_run_env_expand(const struct hl_run_env *run, const struct hl_identity *self, const char *pattern,
                      char path[PATH_MAX], uint64_t *expansion_hash);

/* Whether all ranks above 0 write under run.procs. */
bool hl_run_env_ranks_share_name(const char *pattern);

/* Whether the tag tells the other ranks of this launch from those of any other. */
static inline bool hl_run_env_knows_its_ranks(const struct hl_run_env *run)
{
	return run->flags & HL_RUN_HAS_PEERS && run->flags & HL_RUN_UNIQUE_TAG;
}

/* From now on, the three functions below give names in that slot of run.earlier. Threads: any. */
void hl_run_env_move(struct hl_run_env *run, uint32_t slot);
/* Adds the path of the first process's record, or with a suffix the name beside it. */
void hl_run_env_name(const struct hl_run_env *run, struct hl_strbuf *path, const char *suffix);
void hl_run_env_procs_folder(const struct hl_run_env *run, struct hl_strbuf *path);
void hl_run_env_root_record(const struct hl_run_env *run, struct hl_strbuf *path);

/* An absolute path as the user would type it, in the folder where the run began. With `is_hidden`, it has no
 * folder but run.earlier. */
const char *hl_run_env_relative(const struct hl_run_env *run, const char *path, bool is_hidden);

/* The descriptor that a name such as /dev/stdout stands for, or -1. */
int hl_descriptor_named(const char *path);

/* The value of HEAPLINE_RUN. Import fails if it is malformed, or if `pattern` is no longer the run's: a
 * script that names another record means to begin another run. */
void hl_run_env_export(const struct hl_run_env *run, struct hl_strbuf *value);
bool hl_run_env_import(struct hl_run_env *run, const char *value, const char *pattern);

#endif
