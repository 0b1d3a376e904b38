/* threading.h: the heap's sites by thread and tag. Each thread has a tree of scopes: its root, and below that
 * a scope for each tag that the thread opened within another scope. */
#ifndef HL_MODEL_PROFILE_THREADING_H
#define HL_MODEL_PROFILE_THREADING_H

#include "report/model/costs.h"
#include "report/model/profile/mtag.h"
#include "report/util/memory.h"
#include "report/util/set.h"

/* Readers refuse deeper tags, so a tree may be walked by recursion. */
enum { HL_SCOPE_DEPTH_LIMIT = 1024 };

/* One thread, or several that count as one. */
struct hl_thread_group {
	const char *name; /* NULL for what no thread allocated, such as what came with fork */
	uint32_t root;    /* its outermost scope, which has what is outside all tags */
	int tid;          /* of the first thread; 0 if unknown */
	int64_t count;    /* of threads */
	uint64_t start_ns;
	HL_ARRAY(uint32_t) ids; /* its entries in the profile; none in a sum of processes */
	const char *pattern;    /* of the last rule that merged threads into it; or NULL */
	size_t rule;            /* the number of the rule with that pattern, from 0 */
	struct hl_mtag_tree mtag;
};

/* A tag within its parent, which has a lower id. A root has neither parent nor name. */
struct hl_scope {
	struct hl_scope_key {
		uint32_t parent;
		uint32_t thread; /* an index in `threads` */
		const char *name;
	} key;
	int64_t visits;
	int64_t freed_bytes; /* by frees called directly in this scope: see hl_threading_counts_frees */
	int64_t mtag_calls[HL_MTAG_CALLS];
};

struct hl_threading {
	struct hl_strings names; /* of its threads, patterns and tags */
	HL_ARRAY(struct hl_thread_group) threads;
	struct hl_set scopes;
	struct hl_set sites; /* of struct hl_site, by node and innermost scope */
	struct hl_set first_by_name;
	bool lacks_visits;
	struct hl_mtag_snapshot mtag;
	bool has_other_sources; /* something was added that is not from malloc-tag */
};

struct hl_threading *hl_threading_new(void);
struct hl_threading *hl_threading_copy(const struct hl_threading *threading);
/* Takes NULL too. */
void hl_threading_free(struct hl_threading *threading);

/* Returns its index. The name is copied. */
uint32_t hl_threading_add_thread(struct hl_threading *threading, const char *name);
/* Adds a thread with the name and rule of `model`, and none of its figures. */
uint32_t hl_threading_add_like(struct hl_threading *threading, const struct hl_thread_group *model);
/* The scope of what no thread allocated. A threading that is NULL gives 0. */
uint32_t hl_threading_threadless(struct hl_threading *threading);
/* Returns the id of the parent's child of that name, which is added if it is new. */
uint32_t hl_threading_add_scope(struct hl_threading *threading, uint32_t parent, const char *name);
void hl_threading_add_site(struct hl_threading *threading, const struct hl_site *site);

/* Takes NULL too. */
void hl_threading_change_sites(struct hl_threading *threading, hl_site_changer *change, void *context);

struct hl_threading_join {
	const uint32_t *targets; /* for each thread of the part, one of the sum; NULL to go by name */
	bool subtracts;          /* costs and visits. The threads are then not counted */
	bool drops_ids;          /* the part is another process */
	hl_site_changer *change; /* may be NULL */
	void *context;
};

/* Roots join each other, and other scopes join those of their name under the same parent. A part that is NULL
 * counts as another source. */
void hl_threading_add(struct hl_threading *sum, const struct hl_threading *part,
                      struct hl_threading_join join);

struct hl_scope_costs {
	struct hl_costs self, total;
	int64_t freed_bytes;                /* with those of inner scopes */
	uint32_t first_child, next_sibling; /* in the order of their ids */
};

/* By scope id. The children of entry 0 are the roots, and its total is that of all. To be freed. */
struct hl_scope_costs *hl_threading_add_up(const struct hl_threading *threading);

static inline struct hl_scope *hl_threading_scope(const struct hl_threading *threading, size_t id)
{
	return hl_set_at(&threading->scopes, id);
}

static inline bool hl_threading_has_tags(const struct hl_threading *threading)
{
	return threading->scopes.count > threading->threads.count;
}

/* Whether each scope has the frees that were called in it. That needs all of the threading to be from files
 * that count so, as malloc-tag's do. The `mtag` fields then cover it too. */
static inline bool hl_threading_counts_frees(const struct hl_threading *threading)
{
	return threading->mtag.is_there && !threading->has_other_sources;
}

#endif
