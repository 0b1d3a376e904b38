#include "report/model/profile/threading.h"

#include "report/util/figures.h"

#include <sys/param.h>

struct first_of_name {
	const char *name;
	uint32_t index;
};

struct hl_threading *hl_threading_new(void)
{
	struct hl_threading *threading = hl_alloc(1, sizeof *threading);

	threading->scopes = HL_SET(struct hl_scope_key, struct hl_scope);
	threading->sites = HL_SET(uint32_t[2], struct hl_site);
	threading->first_by_name = HL_SET(const char *, struct first_of_name);
	return threading;
}

void hl_threading_free(struct hl_threading *threading)
{
	if (!threading)
		return;
	for (size_t i = 0; i < threading->threads.count; i++)
		free(threading->threads.items[i].ids.items);
	free(threading->threads.items);
	hl_set_clear(&threading->scopes);
	hl_set_clear(&threading->sites);
	hl_set_clear(&threading->first_by_name);
	hl_strings_free(&threading->names);
	free(threading);
}

uint32_t hl_threading_add_thread(struct hl_threading *threading, const char *name)
{
	uint32_t index = (uint32_t)threading->threads.count;

	name = hl_intern(&threading->names, name);
	HL_PUSH(threading->threads,
	        { .name = name,
	          .root = hl_set_add(&threading->scopes, &(struct hl_scope_key){ .thread = index }) });
	if (!hl_set_find(&threading->first_by_name, &name))
		((struct first_of_name *)hl_set_entry(&threading->first_by_name, &name))->index = index;
	return index;
}

uint32_t hl_threading_add_like(struct hl_threading *threading, const struct hl_thread_group *model)
{
	uint32_t index = hl_threading_add_thread(threading, model->name);
	struct hl_thread_group *thread = &threading->threads.items[index];

	thread->pattern = hl_intern(&threading->names, model->pattern);
	thread->rule = model->rule;
	thread->mtag.has_number = model->mtag.has_number;
	thread->mtag.number = model->mtag.number;
	return index;
}

/* The index of the first thread with the model's name. If there is none, one is added. */
static uint32_t thread_like(struct hl_threading *threading, const struct hl_thread_group *model)
{
	const char *name = hl_intern(&threading->names, model->name);
	uint32_t id = hl_set_find(&threading->first_by_name, &name);

	return id ? ((const struct first_of_name *)hl_set_at(&threading->first_by_name, id))->index
	          : hl_threading_add_like(threading, model);
}

uint32_t hl_threading_threadless(struct hl_threading *threading)
{
	if (!threading)
		return 0;
	uint32_t index = thread_like(threading, &(struct hl_thread_group){ 0 });
	return threading->threads.items[index].root;
}

uint32_t hl_threading_add_scope(struct hl_threading *threading, uint32_t parent, const char *name)
{
	struct hl_scope_key key = { parent, hl_threading_scope(threading, parent)->key.thread,
		                    hl_intern(&threading->names, name) };

	return hl_set_add(&threading->scopes, &key);
}

void hl_threading_add_site(struct hl_threading *threading, const struct hl_site *site)
{
	if (!hl_costs_are_zero(&site->costs))
		hl_costs_add(&((struct hl_site *)hl_set_entry(&threading->sites, site))->costs, &site->costs);
}

void hl_threading_change_sites(struct hl_threading *threading, hl_site_changer *change, void *context)
{
	if (!threading)
		return;
	struct hl_set sites = threading->sites;
	threading->sites = HL_SET(uint32_t[2], struct hl_site);
	for (size_t id = 1; id <= sites.count; id++) {
		struct hl_site *site = hl_set_at(&sites, id);
		change(context, site);
		hl_threading_add_site(threading, site);
	}
	hl_set_clear(&sites);
}

static void join_figure(int64_t *sum, int64_t part, const struct hl_threading_join *join)
{
	*sum = hl_sum(*sum, join->subtracts ? -part : part);
}

static void join_scope(struct hl_scope *sum, const struct hl_scope *part,
                       const struct hl_threading_join *join)
{
	join_figure(&sum->visits, part->visits, join);
	join_figure(&sum->freed_bytes, part->freed_bytes, join);
	for (int call = 0; call < HL_MTAG_CALLS; call++)
		join_figure(&sum->mtag_calls[call], part->mtag_calls[call], join);
}

static void join_snapshot(struct hl_threading *sum, const struct hl_threading *part,
                          const struct hl_threading_join *join)
{
	sum->has_other_sources |= part->has_other_sources || (!part->mtag.is_there && part->threads.count);
	if (!sum->mtag.is_there) {
		sum->mtag.is_there = part->mtag.is_there;
		sum->mtag.started = hl_intern(&sum->names, part->mtag.started);
		sum->mtag.taken = hl_intern(&sum->names, part->mtag.taken);
	}
	for (int size = 0; size < HL_MTAG_SIZES; size++)
		join_figure(&sum->mtag.sizes[size], part->mtag.sizes[size], join);
}

static void join_thread(struct hl_thread_group *sum, const struct hl_thread_group *part,
                        const struct hl_threading_join *join)
{
	if (join->subtracts)
		return;
	if (!join->drops_ids && !sum->ids.count) {
		sum->tid = part->tid;
		sum->start_ns = part->start_ns;
	}
	sum->count = hl_sum(sum->count, part->count);
	sum->mtag.node_limit = MAX(sum->mtag.node_limit, part->mtag.node_limit);
	sum->mtag.vm_size = MAX(sum->mtag.vm_size, part->mtag.vm_size);
	sum->mtag.refused_scopes = hl_sum(sum->mtag.refused_scopes, part->mtag.refused_scopes);
	sum->mtag.lost_frees = hl_sum(sum->mtag.lost_frees, part->mtag.lost_frees);
	for (size_t i = 0; !join->drops_ids && i < part->ids.count; i++)
		HL_PUSH(sum->ids, part->ids.items[i]);
}

void hl_threading_add(struct hl_threading *sum, const struct hl_threading *part,
                      struct hl_threading_join join)
{
	if (!part) {
		sum->has_other_sources = true;
		return;
	}
	uint32_t *scopes = hl_alloc(part->scopes.count + 1, sizeof *scopes);
	for (size_t i = 0; i < part->threads.count; i++) {
		const struct hl_thread_group *thread = &part->threads.items[i];
		uint32_t target = join.targets ? join.targets[i] : thread_like(sum, thread);
		join_thread(&sum->threads.items[target], thread, &join);
		scopes[thread->root] = sum->threads.items[target].root;
	}
	for (size_t id = 1; id <= part->scopes.count; id++) {
		const struct hl_scope *scope = hl_threading_scope(part, id);
		if (scope->key.parent)
			scopes[id] = hl_threading_add_scope(sum, scopes[scope->key.parent], scope->key.name);
		join_scope(hl_threading_scope(sum, scopes[id]), scope, &join);
	}
	for (size_t id = 1; id <= part->sites.count; id++) {
		struct hl_site site = *(const struct hl_site *)hl_set_at(&part->sites, id);
		site.scope = scopes[site.scope];
		if (join.change)
			join.change(join.context, &site);
		if (join.subtracts)
			hl_costs_negate(&site.costs);
		hl_threading_add_site(sum, &site);
	}
	sum->lacks_visits |= part->lacks_visits;
	join_snapshot(sum, part, &join);
	free(scopes);
}

struct hl_threading *hl_threading_copy(const struct hl_threading *threading)
{
	struct hl_threading *copy = hl_threading_new();
	uint32_t *targets = hl_alloc(threading->threads.count, sizeof *targets);

	for (size_t i = 0; i < threading->threads.count; i++)
		targets[i] = hl_threading_add_like(copy, &threading->threads.items[i]);
	hl_threading_add(copy, threading, (struct hl_threading_join){ .targets = targets });
	free(targets);
	return copy;
}

struct hl_scope_costs *hl_threading_add_up(const struct hl_threading *threading)
{
	struct hl_scope_costs *sums = hl_alloc(threading->scopes.count + 1, sizeof *sums);

	for (size_t id = 1; id <= threading->sites.count; id++) {
		const struct hl_site *site = hl_set_at(&threading->sites, id);
		hl_costs_add(&sums[site->scope].self, &site->costs);
	}
	for (uint32_t id = (uint32_t)threading->scopes.count; id; id--) {
		const struct hl_scope *scope = hl_threading_scope(threading, id);
		struct hl_scope_costs *parent = &sums[scope->key.parent];
		sums[id].freed_bytes = hl_sum(sums[id].freed_bytes, scope->freed_bytes);
		parent->freed_bytes = hl_sum(parent->freed_bytes, sums[id].freed_bytes);
		hl_costs_add(&sums[id].total, &sums[id].self);
		hl_costs_add(&parent->total, &sums[id].total);
		sums[id].next_sibling = parent->first_child;
		parent->first_child = id;
	}
	return sums;
}
