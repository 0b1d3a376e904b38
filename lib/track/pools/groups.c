#include "track/pools/groups.h"

#include "base/quota.h"
#include "common/sys/strbuf.h"
#include "store/chunks.h"
#include "track/name_pattern.h"
#include "track/spaces.h"
#include "track/stacks/tree.h"

#include <string.h>

enum { MOST_EXACT_NAMES = 256, MOST_NAMES = 512 };

struct hl_pool_groups hl_pool_groups;

/* hl_storage_lock guards these, and the list of groups. */
static struct names {
	struct hl_map groups; /* by the hash of the name */
	struct hl_pool_group others;
	uint32_t count;
} names;

static struct hl_chunk_table entries;

static uint64_t key_of(const char *name)
{
	return hl_map_key(hl_hash_string(0, name) | 1);
}

static struct hl_pool_group *find_group(const char *name)
{
	return (struct hl_pool_group *)hl_map_get(&names.groups, key_of(name));
}

/* Holds hl_storage_lock. */
static struct hl_pool_group *add_group(const char *name)
{
	size_t size = strlen(name) + 1;
	struct hl_pool_group *group =
		hl_map_reserve(&names.groups) ? hl_memory_spend(sizeof *group + size) : NULL;

	if (!group)
		return NULL;
	group->name = memcpy(group + 1, name, size);
	group->next = names.others.next;
	HL_PUBLISH(names.others.next, group);
	hl_map_put(&names.groups, key_of(name), (uintptr_t)group);
	HL_STORE(names.count, names.count + 1);
	return group;
}

struct hl_pool_group *hl_pool_group_named(const char *name)
{
	char changed[HL_POOL_NAME_SIZE];

	if (!name || !*name)
		return &hl_pool_groups.unnamed;
	name = hl_abridge(name, changed, sizeof changed);
	struct hl_pool_group *group = find_group(name);
	if (!group && HL_LOAD(names.count) >= MOST_EXACT_NAMES) {
		hl_name_pattern(name, changed);
		group = find_group(name = changed);
	}
	if (group || HL_LOAD(names.count) >= MOST_NAMES)
		return group ? group : &names.others;
	if (!hl_lock(&hl_storage_lock))
		return NULL;
	if (!(group = find_group(name)))
		group = add_group(name);
	hl_unlock(&hl_storage_lock);
	return group;
}

/* Holds hl_storage_lock. */
static uint32_t store_site(struct hl_pool_group *group, uint32_t node)
{
	struct hl_pool_groups *all = &hl_pool_groups;

	if (!group->entry) {
		struct hl_pool_entry entry = { .name = group->name ? hl_strings_add(group->name) : 0 };
		if (entry.name || !group->name)
			group->entry = hl_table_add(&entries, &entry, 1, &group->id);
	}
	if (!group->entry || !hl_map_reserve(&all->site_by_key) ||
	    !hl_array_fit(&all->sites, (size_t)all->site_count + 2, sizeof(struct hl_pool_site)))
		return 0;
	uint32_t stored = node ? node : hl_tree_marker_node(HL_FRAME_UNRECORDED);
	struct hl_cell *cell = hl_space_add_cell(HL_SPACE_POOLS, stored, group->id);
	if (!cell)
		return 0;
	((struct hl_pool_site *)all->sites.items)[++all->site_count] = (struct hl_pool_site){ cell, node };
	hl_map_put(&all->site_by_key, hl_pool_site_key(group, node), all->site_count);
	return all->site_count;
}

uint32_t hl_pool_site_add(struct hl_pool_group *group, uint32_t node)
{
	if (node && hl_quota_is_full()) {
		hl_note_loss(HL_LOSS_QUOTA);
		return hl_pool_site_id(group, 0);
	}
	if (!hl_lock(&hl_storage_lock))
		return 0;
	uint32_t id = store_site(group, node);
	hl_unlock(&hl_storage_lock);
	return id;
}

static void inherit(struct hl_pool_group *group)
{
	group->entry = NULL;
	group->id = group->inherited_site = 0;
	group->peak_bytes = group->bytes;
	if (!group->blocks)
		return;
	group->inherited_site = store_site(group, hl_tree_marker_node(HL_FRAME_INHERITED));
	if (!group->inherited_site) {
		hl_note_flag(HL_FLAG_POOLS_LOST);
		return;
	}
	group->entry->peak_bytes = group->bytes;
	hl_space_change_live(HL_SPACE_POOLS, hl_pool_site(group, 0)->cell, (int64_t)group->bytes,
	                     (int)group->blocks);
}

void hl_pool_groups_reset(bool inherits)
{
	struct hl_pool_groups *all = &hl_pool_groups;

	if (!inherits) {
		names = (struct names){ HL_MAP(HL_MAP_SHARED), .others.name = "(other pools)" };
		*all = (struct hl_pool_groups){ .unnamed.next = &all->heaptrack,
			                        .heaptrack = { .next = &names.others, .name = "heaptrack" } };
	}
	entries = HL_TABLE(HL_CHUNK_POOL_NAMES, struct hl_pool_entry);
	all->site_by_key = (struct hl_map)HL_MAP(HL_MAP_PLAIN);
	all->last_of_ancestors = all->site_count;
	for (struct hl_pool_group *group = &all->unnamed; inherits && group; group = group->next)
		inherit(group);
}
