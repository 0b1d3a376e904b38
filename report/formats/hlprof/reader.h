/* reader.h: what the parts of the profile reader share. Code outside this folder uses profile.h.
 *
 * chunk: a part of the file, with entries of one type. table: the entries of all chunks of one type.
 * cell: the counters of one thread and stack. remote: the frees that other threads made of a cell's blocks.
 * moment: the cells that changed up to some time, encoded in a chain of fragments.
 *
 * The reader first copies the tables out of the file, and then decodes them. docs/reference/formats.md has
 * the rules. Functions that return an int return 0, or a negative errno with a message in file.error. */
#ifndef HL_FORMATS_HLPROF_READER_H
#define HL_FORMATS_HLPROF_READER_H

#include "report/formats/hlprof/chunks.h"
#include "report/formats/hlprof/profile.h"

struct hl_cell_at_rss {
	int64_t live_bytes, resident_bytes;
};

/* The cells of one space. */
struct hl_cells {
	enum hl_space space;
	struct hl_entry_table *table;    /* with the remotes added, and the peak figures filled in */
	struct hl_profile_header header; /* as it was when these cells were read */
	struct hl_costs total;
	uint32_t *scopes;              /* by the cell's index, from threads.c or groups.c; or NULL */
	struct hl_cell_at_rss *at_rss; /* by the cell's index; NULL unless the highest sample has rows */
	bool at_peak;                  /* they hold more than the header's peak, so the peak is now */
	bool peak_moved, frees_moved;  /* while they were being read */
};

struct hl_profile_reader {
	struct hl_chunk_file file;
	struct hl_cells cells[HL_SPACE_COUNT];
	enum hl_exit_state unfinished; /* of an image whose process had not ended */
	struct hl_bytes rss_rows;      /* of the highest sample of RSS, if has_rss_rows */
	bool has_rss_rows;
	bool moments_are_cut; /* the last moments cannot be used */
	bool bad_string;      /* hl_profile_string was given an id that is no string's */
};

/* cells.c. Read the cells before the tables that they refer to. */
int hl_cells_read(struct hl_chunk_file *file, enum hl_space space, struct hl_cells *cells);
/* Whether the cell holds the exact total of a sampled profile. Such a cell is a site without costs. */
bool hl_cell_is_totals(const struct hl_cells *cells, const struct hl_cell *cell);
/* Whether none of its counters is negative. */
bool hl_cell_is_possible(const struct hl_cell *cell);
/* All but the held costs, of a cell that is possible. */
struct hl_costs hl_cells_costs_now(const struct hl_cells *cells, const struct hl_cell *cell);
/* The site's node is the profile's own, and is not checked. */
struct hl_site hl_cells_site(const struct hl_cells *cells, size_t index);

/* moments.c. Read the moments before the cells. The changes have the profile's own nodes. */
int hl_moments_read(struct hl_profile_reader *reader);
int hl_moments_decode(const struct hl_profile_reader *reader, struct hl_history *history);
/* Whether the chain is all there, in the table of fragments that was read, and has this checksum. It may have
 * *fragments_left fragments, and takes its own off that. */
bool hl_fragments_are_whole(const struct hl_chunk_file *file, uint32_t first, uint64_t checksum,
                            size_t *fragments_left);
/* For an id of a chain that is whole. */
const struct hl_fragment *hl_fragment_at(const struct hl_chunk_file *file, uint32_t id);

/* stacks.c. Sets the recording's modules, functions, frames, nodes, sites and history. */
int hl_stacks_decode(struct hl_profile_reader *reader, struct hl_recording *recording);

/* threads.c. Fills an empty threading but for its sites, and sets the scope of each cell of the heap. */
int hl_threads_decode(struct hl_profile_reader *reader, struct hl_threading *threading);

/* groups.c. Sets the recording's groups, and as the scope of each cell outside the heap the id of its group.
 */
int hl_groups_decode(struct hl_profile_reader *reader, struct hl_recording *recording);

/* stack_usage.c. `data` has its threading. An entry that was being written is skipped, and is no fault. */
void hl_stack_usage_decode(const struct hl_chunk_file *file, size_t frame_count,
                           struct hl_profile_data *data);

/* allocators.c */
void hl_allocators_decode(const struct hl_chunk_file *file, struct hl_profile_data *data);

/* dumps.c */
int hl_dumps_decode(const struct hl_chunk_file *file, struct hl_dumps *dumps);

/* residency.c. Read the samples, with the highest one's rows, before the moments and the cells. */
int hl_residency_read(struct hl_profile_reader *reader);
/* Sets the samples in `data`, which has its tables, and gives the cells their costs at the highest RSS. */
int hl_residency_decode(struct hl_profile_reader *reader, struct hl_profile_data *data);
/* For a profile whose header has no RSS check. The samples do not tell stacks, globals and shared mappings
 * from unseen memory, so the result has upper bounds. */
struct hl_rss_check hl_residency_check(const struct hl_chunk_file *file);

/* command.c. The command line with its secrets masked, quoted for a shell, or else the title that the process
 * gave itself. NULL if there is none. To be freed. */
char *hl_command_line_read(struct hl_profile_reader *reader, enum hl_exit_state exit_state);

/* process.c. A string is empty for id 0, and for a bad id, which sets bad_string. */
const char *hl_profile_string(struct hl_profile_reader *reader, uint32_t id);
enum hl_exit_state hl_profile_find_exit_state(struct hl_profile_reader *reader);
/* The process must have its exit_state. */
int hl_process_decode(struct hl_profile_reader *reader, struct hl_process *process);

#endif
