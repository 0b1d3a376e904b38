#include "track/owners.h"

#include "base/clock.h"
#include "base/memory.h"
#include "common/sys.h"
#include "store/chunks.h"

#include <sys/prctl.h>

static struct owners {
	struct hl_table entries;
	struct hl_map idle_by_name; /* the first of a list */
	struct hl_arena arena;
} owners;

void hl_owners_reset(void)
{
	owners = (struct owners){ .entries = HL_TABLE(HL_CHUNK_THREADS, struct hl_thread_entry),
		                  .idle_by_name = HL_MAP_INIT(false) };
}

static void put_aside(struct hl_owner *owner)
{
	owner->next_idle = (struct hl_owner *)hl_map_get(&owners.idle_by_name, owner->name_hash);
	hl_map_put(&owners.idle_by_name, owner->name_hash, (uintptr_t)owner);
}

static struct hl_owner *take_idle(uint64_t name_hash)
{
	struct hl_owner *owner = (struct hl_owner *)hl_map_get(&owners.idle_by_name, name_hash);

	return owner && hl_map_put(&owners.idle_by_name, name_hash, (uintptr_t)owner->next_idle) ? owner
	                                                                                         : NULL;
}

static struct hl_owner *add_owner(const char *name, uint64_t name_hash, int tid)
{
	struct hl_thread_entry entry = { .start_ns = hl_clock_ns(),
		                         .name = hl_strings_add(name),
		                         .first_tid = tid };
	struct hl_owner model = { .cell_by_hash = HL_MAP_INIT(false), .name_hash = name_hash };

	if (entry.name)
		model.entry = hl_table_add(&owners.entries, &entry, 1, &model.thread_id);
	if (!model.entry)
		return NULL;
	struct hl_owner *owner = hl_arena_take(&owners.arena, sizeof *owner);
	if (owner)
		*owner = model;
	else
		hl_note_loss(HL_LOSS_MEMORY);
	return owner;
}

bool hl_owners_assign(struct hl_thread *thread)
{
	char name[16] = "";

	HL_SYS(SYS_prctl, PR_GET_NAME, name);
	uint64_t name_hash = hl_hash_string(0, name);
	if (!hl_lock(&hl_storage_lock))
		return false;
	if (thread->owner && thread->owner->name_hash != name_hash) {
		put_aside(thread->owner);
		thread->owner = NULL;
	}
	if (!thread->owner)
		thread->owner = take_idle(name_hash);
	if (!thread->owner)
		thread->owner = add_owner(name, name_hash, thread->tid);
	if (thread->owner)
		thread->owner->entry->thread_count++;
	hl_unlock(&hl_storage_lock);
	return thread->owner;
}
