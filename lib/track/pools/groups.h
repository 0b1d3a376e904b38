/* groups.h: what the profile keeps of the program's pools.
 *
 * A group is all pools of one name, or all that have none. It has a peak of its own. A site is the cell of
 * one stack in one group. So the profile does not grow with the number of pools.
 * Threads: hold the lock of pools.c, unless said otherwise. Failure is NULL or 0. */
#ifndef HL_TRACK_POOLS_GROUPS_H
#define HL_TRACK_POOLS_GROUPS_H

#include "base/map.h"
#include "base/memory.h"
#include "common/format/profile.h"

struct hl_pool_group {
	uint64_t bytes, blocks; /* live */
	uint64_t peak_bytes;
	struct hl_pool_entry *entry;       /* NULL until the group has a site in this profile */
	uint32_t id;                       /* of `entry` */
	uint32_t inherited_site;           /* in a forked child, for the blocks that it inherited */
	uint32_t empty_pools, empty_count; /* pools.c's: the head of a list of records, and its length */
	struct hl_pool_group *next;
	const char *name; /* NULL for the pools that have none */
};

struct hl_pool_site {
	struct hl_cell *cell;
	uint32_t node;
};

extern HL_HIDDEN struct hl_pool_groups {
	struct hl_pool_group unnamed; /* it starts the list of all groups */
	struct hl_pool_group heaptrack;
	struct hl_array sites;      /* by id */
	uint32_t site_count;        /* with those of ancestors */
	uint32_t last_of_ancestors; /* the sites up to this one are in the profiles of ancestor processes */
	struct hl_map site_by_key;
} hl_pool_groups;

/* For a new profile. With `inherits`, a forked child keeps the groups, and charges the live blocks of each to
 * one site, so that it need not write to any block's record. */
void hl_pool_groups_reset(bool inherits);

/* Past a limit on their number, new names become patterns, and then all share one group. `name` may be NULL.
 * It takes hl_storage_lock for a new name, and does not need the lock of pools.c. */
struct hl_pool_group *hl_pool_group_named(const char *name);

/* The slow part of hl_pool_site_id. */
uint32_t hl_pool_site_add(struct hl_pool_group *group, uint32_t node);

HL_INLINE uint64_t hl_pool_site_key(const struct hl_pool_group *group, uint32_t node)
{
	return hl_map_key((uint64_t)group->id << 32 | node);
}

/* `node` is 0 if the stack is not known. Once the quota is full, that site stands in for new ones. */
HL_INLINE uint32_t hl_pool_site_id(struct hl_pool_group *group, uint32_t node)
{
	uint32_t id = (uint32_t)hl_map_get(&hl_pool_groups.site_by_key, hl_pool_site_key(group, node));

	return HL_LIKELY(id) ? id : hl_pool_site_add(group, node);
}

/* Valid until the next site is added. The cell is NULL if an inherited site could not be stored. */
HL_INLINE const struct hl_pool_site *hl_pool_site(const struct hl_pool_group *group, uint32_t id)
{
	return (const struct hl_pool_site *)hl_pool_groups.sites.items +
	       (HL_LIKELY(id > hl_pool_groups.last_of_ancestors) ? id : group->inherited_site);
}

#endif
