#include "store/child_table.h"

#include "base/memory.h"
#include "base/settings.h"
#include "store/profile_file.h"

#include <sys/wait.h>

enum fold { EXITED, ENDED_BY_PARENT, SIGNALLED, UNKNOWN_END, FOLDS };

static struct hl_child_slot *slots; /* a forked child uses its parent's memory again */

static struct child_table {
	uint32_t count, copied;
	uint32_t plain_slots; /* the rest are kept for the folded entries */
	uint32_t oldest;      /* the next slot to be used again, once the table is full */
	struct hl_child_slot *folds[FOLDS];
	struct hl_chunk_table in_profile;
} table;

void hl_child_table_reset(void)
{
	uint32_t size =
		hl_profile_exists() ? (uint32_t)HL_MOST_CHILD_ENTRIES : (uint32_t)HL_MOST_CHILDREN_IN_EXTRAS;

	table = (struct child_table){ .plain_slots = size - FOLDS,
		                      .in_profile = HL_TABLE(HL_CHUNK_CHILDREN, struct hl_child_entry) };
}

static enum fold fold_of(const struct hl_child_entry *child)
{
	if (!(child->flags & HL_CHILD_HAS_SIZE))
		return UNKNOWN_END;
	if (!(child->flags & HL_CHILD_HAS_STATUS) || WIFEXITED(child->wait_status))
		return EXITED;
	return child->flags & HL_CHILD_BY_PARENT ? ENDED_BY_PARENT : SIGNALLED;
}

static void fold(const struct hl_child_entry *child)
{
	struct hl_child_slot **slot = &table.folds[fold_of(child)];

	if (!*slot) {
		*slot = &slots[table.count];
		**slot = (struct hl_child_slot){ .entry = *child };
		(*slot)->entry.kind = HL_CHILD_FOLDED;
		(*slot)->entry.pid = 0;
		(*slot)->entry.name[0] = '\0';
		HL_STORE(table.count, table.count + 1);
		return;
	}
	struct hl_child_entry *sum = &(*slot)->entry;
	sum->count += sum->count < UINT32_MAX;
	sum->start_unix_ns = HL_MIN(sum->start_unix_ns, child->start_unix_ns);
	sum->end_unix_ns = HL_MAX(sum->end_unix_ns, child->end_unix_ns);
	sum->max_rss_bytes = HL_MAX(sum->max_rss_bytes, child->max_rss_bytes);
	sum->faulted_bytes = HL_MAX(sum->faulted_bytes, child->faulted_bytes);
	sum->flags &= child->flags;
	if (sum->wait_status != child->wait_status)
		sum->flags &= (uint8_t)~HL_CHILD_HAS_STATUS;
	hl_child_table_publish(*slot);
}

static struct hl_child_slot *free_a_slot(void)
{
	uint32_t index = table.oldest;

	for (uint32_t tried = 0; tried < table.plain_slots && !slots[index].entry.end_unix_ns; tried++)
		index = (index + 1) % table.plain_slots;
	table.oldest = index + 1 < table.plain_slots ? index + 1 : 0;
	if (slots[index].entry.kind != HL_CHILD_SIGNAL)
		fold(&slots[index].entry);
	return &slots[index];
}

struct hl_child_slot *hl_child_table_add(enum hl_child_kind kind)
{
	if (!slots)
		slots = hl_memory_map(HL_MOST_CHILD_ENTRIES * sizeof *slots);
	if (!slots) {
		hl_note_flag(HL_FLAG_CHILDREN_LOST);
		return NULL;
	}
	bool is_full = table.count >= table.plain_slots;
	struct hl_child_slot *slot = is_full ? free_a_slot() : &slots[table.count];
	*slot = (struct hl_child_slot){ .entry = { .kind = (uint8_t)kind, .count = 1 },
		                        .copy = is_full ? slot->copy : NULL };
	if (HL_SETTING(FILTER_EXE) || !HL_SETTING(FILTER_CHILDS))
		slot->entry.flags = HL_CHILD_IS_FILTERED;
	HL_STORE(table.count, table.count + !is_full);
	return slot;
}

struct hl_child_slot *hl_child_table_next(const struct hl_child_slot *previous)
{
	if (!table.count)
		return NULL;
	uint32_t newest = (table.oldest ? table.oldest : table.count) - 1;
	if (!previous)
		return &slots[newest];
	uint32_t index = (previous == slots ? table.count : (uint32_t)(previous - slots)) - 1;
	return index == newest ? NULL : &slots[index];
}

void hl_child_table_unfold_one(void)
{
	struct hl_child_slot *slot = table.folds[UNKNOWN_END];

	if (slot && slot->entry.count) {
		slot->entry.count--;
		hl_child_table_publish(slot);
	}
}

void hl_child_table_publish(const struct hl_child_slot *slot)
{
	if (slot->copy && hl_header_check())
		*slot->copy = slot->entry;
}

uint32_t hl_child_table_copy(struct hl_child_entry entries[HL_MOST_CHILDREN_IN_EXTRAS])
{
	uint32_t count = HL_LOAD(table.count), i;

	for (i = 0; i < count && i < HL_MOST_CHILDREN_IN_EXTRAS; i++)
		entries[i] = slots[i].entry;
	return i;
}

bool hl_child_table_is_ahead(void)
{
	return HL_LOAD(table.copied) < HL_LOAD(table.count) && hl_profile_exists();
}

void hl_child_table_catch_up(void)
{
	for (uint32_t id; table.copied < table.count; HL_STORE(table.copied, table.copied + 1)) {
		struct hl_child_slot *slot = &slots[table.copied];
		slot->copy = hl_table_add(&table.in_profile, &slot->entry, 1, &id);
		if (!slot->copy)
			hl_note_flag(HL_FLAG_CHILDREN_LOST);
	}
}
