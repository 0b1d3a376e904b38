/* data.h: what a profile adds to a record: the sites of each space, the timeline, the histograms and more. */
#ifndef HL_MODEL_PROFILE_DATA_H
#define HL_MODEL_PROFILE_DATA_H

#include "common/format/allocator_entry.h"
#include "common/format/profile.h"
#include "common/format/python.h"
#include "common/format/stack_usage.h"
#include "report/model/profile/histograms.h"
#include "report/model/profile/recorded.h"
#include "report/model/profile/threading.h"
#include "report/model/site_table.h"
#include "report/util/error.h"

struct hl_dump {
	struct hl_dump_entry entry;
	uint32_t number;
	const char *reason, *label; /* the label may be NULL */
};

/* In the order of their numbers, which can have gaps. All zero is an empty list. */
struct hl_dumps {
	struct hl_dump *items;
	size_t count, capacity;
	struct hl_strings strings;
};

static inline void hl_dumps_free(struct hl_dumps *dumps)
{
	free(dumps->items);
	hl_strings_free(&dumps->strings);
	*dumps = (struct hl_dumps){ 0 };
}

/* A thread's deepest stack use. Frame ids are the recording's at first, and those of the report's hl_stacks
 * once they are named. */
struct hl_thread_stack_usage {
	struct hl_stack_usage_entry entry;
	char *thread_name; /* may be NULL */
	struct hl_stack_usage_frame *frames;
};

/* The Python of a process, and what each of its allocators (domains) was asked for. */
struct hl_python_info {
	bool is_read;     /* the process ran a Python that heapline could read */
	uint32_t version; /* 0 if it is unknown, or not the same in all parts of a sum */
	/* Of the whole heap, whatever the filter, but for what a forked child inherited. HL_DOMAIN_NONE has
	 * the other callers of malloc. */
	struct hl_costs by_domain[HL_DOMAIN_COUNT];
};

/* Makes the version and `is_read` tell of both, and leaves the costs alone. */
static inline void hl_python_join(struct hl_python_info *python, const struct hl_python_info *other)
{
	if (other->is_read)
		python->version = !python->is_read || python->version == other->version ? other->version : 0;
	python->is_read |= other->is_read;
}

static inline void hl_python_subtract(struct hl_python_info *python, const struct hl_python_info *old)
{
	hl_python_join(python, old);
	for (int domain = 0; domain < HL_DOMAIN_COUNT; domain++)
		hl_costs_subtract(&python->by_domain[domain], &old->by_domain[domain]);
}

/* The strings of hl_advice and hl_build are interned in the report's hl_stacks. */

/* How to get better names for a binary. */
struct hl_advice {
	const char *module, *text;
};

/* Which build of a binary ran. In an import, only the module is known. */
struct hl_build {
	const char *module;
	const char *identity; /* equal in equal builds: the build ID, or else the size and the time */
	const char *build_id;
	uint64_t file_size, file_mtime_ns;
};

/* The most that the pools of one name held at one time. */
struct hl_pool_peak {
	uint32_t group; /* in the report's hl_stacks */
	int64_t bytes;
};

struct hl_profile_data {
	/* NULL for a space that was not recorded, but never for the heap */
	struct hl_site_table *tables[HL_SPACE_COUNT];
	struct hl_threading *threading; /* the heap's sites by thread and tag; NULL unless it was asked for */
	HL_ARRAY(struct hl_thread_stack_usage) stack_usage; /* deepest first; empty without the threading */
	struct hl_history history;                          /* empty unless it was asked for */
	HL_ARRAY(struct hl_point) timeline;
	/* Here, file_bytes is without shared_bytes. An older profile has shared memory in other parts. */
	struct hl_residency residency[HL_RESIDENCY_COUNT];
	bool knows_shared_bytes;
	HL_ARRAY(struct hl_pool_peak) pool_peaks; /* empty but for the whole run of one process */
	struct hl_histograms histograms;
	struct hl_dumps dumps;
	struct hl_python_info python;
	HL_ARRAY(struct hl_allocator_entry) allocators; /* those that are built into binaries */
	struct hl_recorded_settings settings;
	uint32_t thread_entries;            /* at most this many threads allocated at the same time */
	struct hl_string_list suppressions; /* texts that the program embeds, each of any number of lines */
	HL_ARRAY(struct hl_build) builds;
	HL_ARRAY(struct hl_advice) advice;
	struct hl_string_list caveats;  /* sentences for the user, such as why names are missing */
	HL_ARRAY(uint32_t) named_nodes; /* for a trace: the stack of each recorded node, by its id */
};

/* It has an empty table for the heap. */
struct hl_profile_data *hl_profile_data_new(void);
/* Takes NULL too. */
void hl_profile_data_free(struct hl_profile_data *data);
/* Adds to the table of the space, and for the heap also to the threading if there is one. */
void hl_profile_data_add_site(struct hl_profile_data *data, enum hl_space space, const struct hl_site *site);
/* Unless it is listed already. Its strings end with a NUL. */
void hl_profile_data_add_allocator(struct hl_profile_data *data, const struct hl_allocator_entry *entry);
/* Frees all sites, and keeps their totals. */
void hl_profile_data_drop_sites(struct hl_profile_data *data);
/* Frees what neither a moment nor a difference has: the history, the peaks of pools, the stack usage and the
 * residency. */
void hl_profile_data_drop_whole_run(struct hl_profile_data *data);
/* Frees a space's table, as if the space had not been recorded. */
void hl_profile_data_drop_space(struct hl_profile_data *data, enum hl_space space);

#endif
