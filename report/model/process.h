/* process.h: what was read of one process, or of one image of a process that called exec. It is small, since
 * a job has many. Only readers change it: sums, moments and differences are views (view.h). */
#ifndef HL_MODEL_PROCESS_H
#define HL_MODEL_PROCESS_H

#include "common/format/child_entry.h"
#include "common/format/profile.h"
#include "common/format/record.h"
#include "report/model/costs.h"
#include "report/model/ending.h"
#include "report/model/importer.h"
#include "report/model/pack.h"

enum hl_exit_state {
	HL_EXIT_EXITED,
	HL_EXIT_RUNNING,
	HL_EXIT_KILLED, /* gone without having finished its files; hl_end_of tells why */
	HL_EXIT_REPLACED,
	HL_EXIT_UNKNOWN, /* had not exited, and cannot be looked for from here */
};

/* What only a profile tells. Without one, all is zero but what the record's extras have. */
struct hl_profile_info {
	char *path, *command;
	char *rank_filter; /* the value of filter:ranks, or NULL */
	uint64_t run_id, start_unix_ns;
	uint64_t time_ns;   /* how far into the run its figures reach */
	uint64_t silent_ns; /* of a running process: how long ago it last read the clock or wrote the file */
	int64_t inherited_bytes, inherited_blocks;
	int64_t pages_peak_bytes; /* of HL_SPACE_PAGES */
	int parent_pid, rank_count;
	uint32_t descendants;
	uint32_t flags, losses, loss_errno; /* as in the profile's header */
	struct hl_rss_check rss_check;
	bool stale;                   /* written now and then, and not at the end */
	bool peak_moved, frees_moved; /* while the file was being read */
};

/* It owns all that it points to, except its pack and its importer. */
struct hl_process {
	struct hl_record record; /* the newest figures, from either file; none is above INT64_MAX */
	struct hl_profile_info profile;
	char *record_path; /* NULL without a record */
	char *program;     /* the executable's name; NULL if unknown */
	uint64_t run;      /* equal in the processes of one run */
	enum hl_exit_state exit_state;
	bool first;            /* a run, or one rank of it, began with this process */
	bool owns_name;        /* its files are not in run.procs, or are those of a rank */
	bool bad_profile;      /* it has a profile that cannot be read */
	bool emptied_profile;  /* the profile beside its record is empty */
	bool successor_unseen; /* replaced by a program that left no record */
	bool is_named_alone;   /* its file in run.procs was named, so its children's were not looked for */
	bool never_seen;       /* all there is of it is the record that the launcher wrote before exec */
	bool rss_is_old;       /* VmHWM and VmRSS are a sample from some time before the end */

	int64_t mapped_bytes; /* the peak of its mappings once it is loaded; INT64_MAX without c:mmap */
	struct hl_exit exit;
	struct hl_unseen_children unseen_children;
	HL_ARRAY(struct hl_child_entry) children; /* only until hl_children_match */

	/* If it is from a pack, which the run owns. Its paths are then only for show. */
	const struct hl_pack *pack;
	struct hl_extent packed_profile;

	/* If it is from another tool's file, which profile.path names. */
	const struct hl_importer *importer;
	void *imported;          /* the importer's own */
	int64_t allocated_bytes; /* only of a file that has no peak to be ranked by */
};

/* It borrows the processes. */
struct hl_process_list {
	struct hl_process **items;
	size_t count, capacity;
};

void hl_process_free(struct hl_process *process);

/* Whether both have one pid on one host, as the images of a process do. */
bool hl_process_same_pid(const struct hl_process *a, const struct hl_process *b);
/* Stands for a pid on that process's host, in the key of a set. */
uint64_t hl_process_pid_key(const struct hl_process *process, int pid);

enum { HL_FIRST_INTERIM_RECORD_BYTES = 16 << 20 };

/* Whether its only figures are from before its first interim record, which the library writes once the peak
 * reaches HL_FIRST_INTERIM_RECORD_BYTES. */
bool hl_process_awaits_interim_record(const struct hl_process *process);
/* False if its heap figures say nothing: it was never seen, or awaits an interim record. */
bool hl_process_has_figures(const struct hl_process *process);

/* Whether its files may still change. A process on another host cannot be told from a killed one. */
static inline bool hl_process_may_run(const struct hl_process *process)
{
	return !process->pack && !process->importer &&
	       (process->exit_state == HL_EXIT_RUNNING ||
	        (hl_end_of(process) == HL_END_UNKNOWN && !process->never_seen));
}

/* 0 unless it runs on this machine now. */
static inline int hl_process_running_pid(const struct hl_process *process)
{
	return process->exit_state == HL_EXIT_RUNNING && !process->pack ? process->record.pid : 0;
}

static inline bool hl_process_has_profile(const struct hl_process *process)
{
	return process->profile.path && !process->bad_profile;
}

static inline bool hl_process_knows(const struct hl_process *process, enum hl_cost cost)
{
	return !process->importer || process->importer->costs & HL_COST_BIT(cost);
}

static inline bool hl_process_has(const struct hl_process *process, enum hl_capability capability)
{
	return !process->importer || process->importer->has & capability;
}

static inline bool hl_process_is_imported(const struct hl_process *process)
{
	return process->importer;
}

static inline bool hl_process_lacks_stacks(const struct hl_process *process)
{
	return !hl_process_has(process, HL_HAS_STACKS);
}

/* Whether it ran with info:hidden. Its host tells, so this needs no profile. */
bool hl_process_is_hidden(const struct hl_process *process);
/* The path of one of its files as it may be shown: if the process is hidden, without its folder. */
const char *hl_process_shown_path(const struct hl_process *process, const char *path);
/* The path of its record, or else of its profile, as it may be shown. */
const char *hl_process_path(const struct hl_process *process);
/* The command, or else the best name that is known. */
const char *hl_process_title(const struct hl_process *process);
/* One word for programs: that of hl_end_words, or "snapshot". */
const char *hl_process_state(const struct hl_process *process);

#endif
