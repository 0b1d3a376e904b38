/* view.h: one thing that a report shows, and all that a writer needs to show it. analyse/view/open.h makes
 * views. The model's terms:
 *
 * process: what was read of one process (process.h). profile data: what its profile adds (profile/data.h).
 * space: a kind of memory, such as the heap (spaces.h). cost: a figure, such as bytes allocated (costs.h).
 * site: a stack with its costs (site_table.h). moment: a saved point in time (moment_spec.h).
 * view: a process or a sum of processes, over the whole run or at a moment, alone or less an older view. */
#ifndef HL_MODEL_VIEW_H
#define HL_MODEL_VIEW_H

#include "report/model/footprint.h"
#include "report/model/globals.h"
#include "report/model/growth.h"
#include "report/model/moment_spec.h"
#include "report/model/profile/data.h"
#include "report/model/unseen.h"

/* The figures that even a run without a profile has. */
enum hl_figure_id {
	HL_FIGURE_ALLOCS,
	HL_FIGURE_FREES,
	HL_FIGURE_HELD, /* the bytes at the peak, or at the chosen moment */
	HL_FIGURE_LIVE,
	HL_FIGURE_VMHWM, /* -1 if unknown, as at a moment */
	HL_FIGURE_VMRSS, /* -1 if unknown */
	HL_FIGURE_COUNT
};

enum hl_rule_source { HL_RULE_FILE, HL_RULE_EMBEDDED, HL_RULE_BUILT_IN };

/* What one suppression hides. */
struct hl_rule_use {
	const char *pattern; /* interned in the report's hl_stacks */
	enum hl_rule_source source;
	int64_t bytes, blocks;
};

/* The heap's sites and the estimated pages together (analyse/view/combined.h). The stack of a site of pages
 * ends in the frame of hl_stacks_add_estimate. */
struct hl_combined {
	struct hl_site_table *sites; /* NULL where the pages do not matter */
	struct hl_history history;   /* of those sites */
	bool is_at_rss;              /* their held bytes are those that were resident at the highest RSS */
	const char *title;
};

struct hl_view {
	const struct hl_stacks *stacks; /* the report's, which has the nodes and frames of all views */

	/* Scope. "Nothing" is the side of a difference that lacks the process. Its figures are 0. */
	enum hl_view_scope { HL_OF_PROCESS, HL_OF_SUM, HL_OF_NOTHING } scope;
	const struct hl_process *process; /* NULL in other scopes. It lasts until the run is read again */
	size_t sum_count;                 /* the processes in a sum; else 0 */
	struct hl_identity_columns {
		int rank, pid; /* -1 if there is none */
		/* In a sum, these are empty unless all processes agree. */
		char host[HL_RECORD_FIELD_SIZE], job[HL_RECORD_FIELD_SIZE];
	} id;
	const struct hl_importer *importer; /* if the process is from another tool's file */
	uint64_t start_unix_ns;             /* 0 if unknown, as for a sum */
	int64_t inherited_bytes;            /* from the parent at fork; 0 in a sum */

	/* Time. `at` is all zero for the whole run. */
	struct hl_found_moment at;
	uint64_t elapsed_ns;
	uint64_t sites_ns; /* how far the sites reach, which is less than elapsed_ns if they are stale */
	uint64_t held_ns;  /* the time of the peak or the moment; 0 in a sum */
	enum hl_end end;
	struct hl_exit exit; /* all zero unless it is of a process whose status or signal is known */
	bool is_complete;    /* the figures reach to an orderly end */

	/* Comparison. With an old view, all costs in `data` are differences, but `figures` stay this side's
	 * own. */
	enum hl_comparison { HL_COMPARES_NOTHING, HL_COMPARES_RUNS, HL_COMPARES_MOMENTS } comparison;
	struct hl_view *old; /* its tables have totals and no sites */
	bool has_unmatched_sites;

	/* Totals. totals.h makes the rows that people see. */
	int64_t figures[HL_FIGURE_COUNT];
	struct hl_unseen unseen;
	struct hl_footprint footprint; /* whatever the filter; all zero at a moment */
	struct hl_bounds own_peak;     /* with a filter: the most that the matching stacks held at any time */

	/* Tables. */
	struct hl_profile_data *data; /* NULL without a profile that can be read */
	struct hl_combined combined;
	HL_ARRAY(struct hl_rule_use) rule_uses;
	struct hl_growth growth;   /* all zero unless it was asked for */
	struct hl_globals globals; /* all zero unless it was asked for */

	/* How far the figures can be trusted. What holds for one process of a sum holds for the sum. */
	struct hl_quality {
		bool has_figures;                   /* see hl_process_has_figures */
		uint32_t unknown;                   /* HL_COST_BIT of each cost that the file lacks */
		uint32_t flags, losses, loss_errno; /* as in a profile's header */
		bool has_requested_sizes;           /* its bytes are requested sizes, and not usable ones */
		bool rss_is_old;              /* VmHWM and VmRSS are a sample from some time before the end */
		bool sites_are_stale;         /* the profile was last written before the end */
		bool peak_moved, frees_moved; /* while the profile was being read */
		bool lacks_profiles;          /* some processes of a sum have none */
		bool sum_is_estimate;    /* what a sampled child inherited was left out, and is an estimate */
		const char *rank_filter; /* the value of filter:ranks, interned; or NULL */
	} quality;

	/* Labels, so that all outputs agree. They are interned or constant, and not escaped. */
	struct hl_labels {
		const char *command;    /* the command line, or the program's name; NULL if unknown */
		const char *title;      /* the command, or else the path; NULL for a sum */
		const char *state;      /* one word, for programs */
		const char *moment;     /* "1.250 s", "the peak"; NULL for the whole run */
		const char *held;       /* "Held at the peak" */
		const char *live;       /* "Live at exit", or what fits the way it ended */
		const char *difference; /* what the costs are a difference of; NULL if they are none */
	} labels;
};

/* The whole run of a process, as it was read. It takes `data` over, which may be NULL. */
struct hl_view *hl_view_of_process(const struct hl_process *process, struct hl_profile_data *data,
                                   struct hl_stacks *stacks);
/* Takes NULL too. */
void hl_view_free(struct hl_view *view);
/* Sets the labels that depend on the time and the comparison, also those of the old view. */
void hl_view_set_labels(struct hl_view *view, struct hl_strings *strings);
/* Adds to the use of the same rule, if there is one. `hint` is the index where that is likely to be. */
void hl_view_add_rule_use(struct hl_view *view, const struct hl_rule_use *use, size_t hint);

/* A figure of one side alone. False if it is unknown, except for RSS, which is then -1. */
bool hl_view_own_figure(const struct hl_view *view, enum hl_figure_id figure, int64_t *value);
/* A figure, less that of the old view if there is one. False if it is unknown. */
bool hl_view_figure(const struct hl_view *view, enum hl_figure_id figure, int64_t *value);
/* What it was recorded with. Without a profile, this is the default. */
uint64_t hl_view_setting(const struct hl_view *view, enum hl_option_id id);
/* "Held at the peak", "Allocations". */
const char *hl_view_title_of(const struct hl_view *view, enum hl_cost cost);

/* The view must have data. */
static inline struct hl_site_table *hl_view_heap(const struct hl_view *view)
{
	return view->data->tables[HL_SPACE_HEAP];
}

/* The sites that a ranking of what is held should lead with. The view must have data. */
static inline const struct hl_site_table *hl_view_combined(const struct hl_view *view)
{
	return view->combined.sites ? view->combined.sites : hl_view_heap(view);
}

static inline bool hl_view_is_moment(const struct hl_view *view)
{
	return view->at.asked.kind;
}

/* Whether the view can have counts of calls. Those up to the peak are not kept. */
static inline bool hl_view_has_counters(const struct hl_view *view)
{
	return view->at.asked.kind != HL_AT_PEAK;
}

static inline bool hl_view_has_clock(const struct hl_view *view)
{
	return !view->importer || view->importer->has & HL_HAS_CLOCK;
}

static inline bool hl_view_is_filtered(const struct hl_view *view)
{
	return view->data && hl_view_heap(view)->is_filtered;
}

static inline bool hl_view_is_sampled(const struct hl_view *view)
{
	return view->data && hl_view_heap(view)->is_sampled;
}

/* Whether hl_view_combined has estimates, from samples or of pages. */
static inline bool hl_view_is_estimate(const struct hl_view *view)
{
	return hl_view_is_sampled(view) || view->combined.sites;
}

/* Whether the file has the cost. A table may still lack it, as for the calls up to the peak. */
static inline bool hl_view_knows(const struct hl_view *view, enum hl_cost cost)
{
	return !(view->quality.unknown & HL_COST_BIT(cost));
}

/* Whether the heap's cost is worth a column. At a moment, what is held would repeat what is live. */
static inline bool hl_view_shows(const struct hl_view *view, enum hl_cost cost)
{
	return hl_sites_know(hl_view_heap(view), cost) &&
	       (cost != HL_COST_HELD_BYTES || !hl_view_is_moment(view));
}

/* For people: with a sign in a difference. */
static inline struct hl_figure hl_view_format(const struct hl_view *view, enum hl_cost cost, int64_t value)
{
	return hl_cost_figure(cost, value, view->comparison);
}

/* Whether recording was off for some allocations, on either side of a difference. */
static inline bool hl_view_is_partial(const struct hl_view *view)
{
	return (view->quality.flags | (view->old ? view->old->quality.flags : 0)) & HL_FLAG_PARTIAL;
}

/* Whether some processes have no profile, on either side of a difference. */
static inline bool hl_view_lacks_profiles(const struct hl_view *view)
{
	return view->quality.lacks_profiles || (view->old && view->old->quality.lacks_profiles);
}

/* Whether it is a difference in which only one side counts what the allocator adds to each request. */
static inline bool hl_view_mixes_sizes(const struct hl_view *view)
{
	return view->old && view->scope != HL_OF_NOTHING && view->old->scope != HL_OF_NOTHING &&
	       view->quality.has_requested_sizes != view->old->quality.has_requested_sizes;
}

static inline bool hl_view_has_much_unseen(const struct hl_view *view, int64_t bytes)
{
	return hl_unseen_is_much(bytes, view->figures[HL_FIGURE_HELD], view->importer);
}

/* By how much the peak may be too low: 0.05% once a second thread has allocated. */
static inline int64_t hl_view_peak_error(const struct hl_view *view)
{
	return view->quality.flags & HL_FLAG_THREADS ? view->figures[HL_FIGURE_HELD] / 2000 : 0;
}

#endif
