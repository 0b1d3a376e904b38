#include "track/thread_entries.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/quota.h"
#include "base/settings.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "store/chunks.h"
#include "track/name_pattern.h"
#include "track/stacks/stack_quota.h"

#include <string.h>
#include <sys/prctl.h>

enum { NAME_SIZE = 16 };

/* Roughly what these cost of the quota. An owner's first cells and its stack use are included. */
enum { NAME_BYTES = 64, OWNER_BYTES = 2048 };

static struct thread_entries {
	struct hl_chunk_table entries;
	struct hl_map idle_by_name; /* the head of a list of owners that no thread uses */
	struct hl_map stored_names; /* string ids by hash: some threads take a name for each task */
	uint64_t idle_bytes;
} state;

/* With info:hidden, the name that exec gave the process. It is not stored, since it may be a script's
 * name. */
static char first_name[NAME_SIZE];

void hl_thread_entries_reset(void)
{
	if (HL_SETTING(INFO_HIDDEN) && !*first_name)
		HL_SYS(SYS_prctl, PR_GET_NAME, first_name);
	state = (struct thread_entries){ .entries = HL_TABLE(HL_CHUNK_THREADS, struct hl_thread_entry),
		                         .idle_by_name = HL_MAP(HL_MAP_PLAIN),
		                         .stored_names = HL_MAP(HL_MAP_PLAIN) };
}

static uint64_t bytes_of(const struct hl_cell_owner *owner)
{
	return OWNER_BYTES + (uint64_t)owner->cell_count * HL_CELL_BYTES;
}

/* A server may give each connection's thread a name of its own, and each name has its own cells. Once threads
 * have used their share of the quota, new names become patterns. At twice the share, all new names become
 * one. */
static void fit_to_quota(char name[NAME_SIZE])
{
	hl_stack_quota_update();

	uint64_t spent = state.idle_bytes + state.stored_names.table->count * NAME_BYTES;
	uint64_t share = hl_quota_is_below(HL_MARK_NAMES) ? hl_quota_part(HL_SHARE_THREADS) : 0;
	uint64_t whole_hash = hl_hash_string(0, name);

	if (spent < share || hl_map_get(&state.stored_names, whole_hash))
		return;
	hl_name_pattern(name, name);
	if (spent >= 2 * share && !hl_map_get(&state.stored_names, hl_hash_string(0, name)))
		memcpy(name, "(other threads)", NAME_SIZE);
	if (hl_hash_string(0, name) != whole_hash)
		hl_note_flag(HL_FLAG_THREADS_FOLDED);
}

static void make_idle(struct hl_cell_owner *owner)
{
	state.idle_bytes += bytes_of(owner);
	owner->was_left = true;
	owner->next_idle = (struct hl_cell_owner *)hl_map_get(&state.idle_by_name, owner->name_hash);
	hl_map_put(&state.idle_by_name, owner->name_hash, (uintptr_t)owner);
}

static struct hl_cell_owner *take_idle(uint64_t name_hash)
{
	struct hl_cell_owner *owner = (struct hl_cell_owner *)hl_map_get(&state.idle_by_name, name_hash);

	if (!owner || !hl_map_put(&state.idle_by_name, name_hash, (uintptr_t)owner->next_idle))
		return NULL;
	state.idle_bytes -= bytes_of(owner);
	return owner;
}

static uint32_t store_name(const char *name, uint64_t name_hash)
{
	uint32_t id = (uint32_t)hl_map_get(&state.stored_names, name_hash);

	if (!id && (id = hl_strings_add(*first_name && strcmp(name, first_name) == 0 ? "program" : name)))
		hl_map_put(&state.stored_names, name_hash, id);
	return id;
}

static struct hl_cell_owner *add_owner(const char *name, uint64_t name_hash, int tid)
{
	struct hl_thread_entry entry = { .start_ns = hl_clock_ns(),
		                         .name = store_name(name, name_hash),
		                         .first_tid = tid };
	struct hl_cell_owner model = { .cell_by_hash = HL_MAP(HL_MAP_WITHHELD),
		                       .tag_by_hash = HL_MAP(HL_MAP_PLAIN),
		                       .late_cells = HL_MAP(HL_MAP_WITHHELD),
		                       .name_hash = name_hash };

	if (entry.name)
		model.entry = hl_table_add(&state.entries, &entry, 1, &model.thread_id);
	if (!model.entry)
		return NULL;
	struct hl_cell_owner *owner = hl_memory_spend(sizeof *owner);
	if (!owner) {
		hl_note_loss(HL_LOSS_MEMORY);
		return NULL;
	}
	*owner = model;
	owner->root_tag.parent = &owner->root_tag;
	return !HL_SETTING(STACK_SAMPLING) || (owner->totals = hl_cells_add_totals(owner)) ? owner : NULL;
}

/* Holds hl_storage_lock, so that a renaming by another thread comes either before or after. */
static bool choose_owner(struct hl_thread *thread)
{
	char name[NAME_SIZE] = "";
	struct hl_cell_owner *owner = thread->owner;

	HL_SYS(SYS_prctl, PR_GET_NAME, name);
	fit_to_quota(name);
	uint64_t name_hash = hl_hash_string(0, name);
	if (!owner || owner->name_hash != name_hash)
		owner = take_idle(name_hash);
	if (!owner)
		owner = add_owner(name, name_hash, thread->tid);
	HL_STORE(thread->was_renamed, false);
	if (!owner)
		return false;
	if (thread->owner && thread->owner != owner)
		make_idle(thread->owner);
	thread->owner = owner;
	thread->owned_tid = thread->tid;
	thread->handle = pthread_self();
	thread->cells = owner->cell_by_hash.table;
	owner->entry->thread_count++;
	return true;
}

bool hl_thread_entries_assign(struct hl_thread *thread, const struct hl_tag *open)
{
	if (!hl_lock(&hl_storage_lock))
		return false;
	bool has_owner = choose_owner(thread);
	hl_unlock(&hl_storage_lock);
	if (has_owner)
		hl_tls.unstored_tags += hl_tags_start(thread, open);
	return has_owner;
}

void hl_thread_entries_follow_name(struct hl_thread *thread)
{
	struct hl_cell_owner *before = thread->owner;

	if (!HL_LOAD(thread->was_renamed) || !hl_lock(&hl_storage_lock))
		return;
	if (choose_owner(thread))
		before->entry->thread_count--;
	/* The open tags move to the new owner, which counts their visits again. */
	for (const struct hl_tag *tag = thread->tag; thread->owner != before && tag->entry; tag = tag->parent)
		tag->entry->visits--;
	hl_unlock(&hl_storage_lock);
	if (thread->owner != before)
		hl_tls.unstored_tags += hl_tags_start(thread, thread->tag);
}

static void rename_thread(struct hl_thread *thread, const char *name)
{
	struct hl_cell_owner *owner = thread->owner;
	uint64_t name_hash = hl_hash_string(0, name);
	bool is_alone = owner->entry->thread_count == 1 && !owner->was_left;
	uint32_t id =
		is_alone && !hl_map_get(&state.idle_by_name, name_hash) ? store_name(name, name_hash) : 0;

	if (id) {
		HL_PUBLISH(owner->entry->name, id);
		owner->name_hash = name_hash;
	}
	HL_STORE(thread->was_renamed, owner->name_hash != name_hash);
	/* Makes the thread's next call notice. If the thread overwrites this store, it notices when its
	 * countdown ends. */
	if (owner->name_hash != name_hash && thread->handle != pthread_self())
		HL_STORE(thread->countdown, -1);
}

void hl_thread_entries_rename(pthread_t named, const char *name)
{
	char cut[NAME_SIZE] = "";

	memcpy(cut, name, strnlen(name, sizeof cut - 1));
	if (!hl_lock(&hl_storage_lock))
		return;
	fit_to_quota(cut);
	/* glibc reuses handles, so an ended thread may have had this one, and a new thread may be taking over
	 * its state. */
	for (struct hl_thread *thread = HL_ACQUIRE(hl_threads.first); thread; thread = thread->next)
		if (thread->owner && thread->handle == named && !hl_thread_has_ended(thread) &&
		    HL_LOAD(thread->tid) == thread->owned_tid)
			rename_thread(thread, cut);
	hl_unlock(&hl_storage_lock);
}
