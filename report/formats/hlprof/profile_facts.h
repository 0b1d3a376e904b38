/* profile_facts.h: what a profile's header tells of its process. Only for profile.c. */
#ifndef HL_FORMATS_HLPROF_PROFILE_FACTS_H
#define HL_FORMATS_HLPROF_PROFILE_FACTS_H

#include "report/formats/hlprof/dumps.h"
#include "report/formats/hlprof/moments.h"
#include "report/formats/hlprof/threads.h"
#include "report/model/process.h"

struct hl_profile_reader {
	struct hl_chunk_file file;
	struct hl_cells cells[HL_SPACE_COUNT];
	struct hl_moments moments;
	struct hl_thread_tables threads;
	struct hl_table nodes, frames, functions, modules, strings, sizes, reallocs, timeline, residency;
	struct hl_dump_tables dumps;
	struct hl_table stack_usage, stack_usage_frames, children;
	enum hl_exit_state unfinished; /* of an image whose process had not ended */
	bool bad_string;
};

/* Empty for id 0, and for a bad id, which is remembered. */
const char *hl_profile_string(struct hl_profile_reader *reader, uint32_t id);

enum hl_exit_state hl_profile_find_exit_state(struct hl_profile_reader *reader);
/* The process must have its exit_state. */
int hl_profile_take_facts(struct hl_profile_reader *reader, struct hl_process *process);

#endif
