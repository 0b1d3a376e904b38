#include "track/tags.h"

#include "base/memory.h"
#include "base/program.h"
#include "base/quota.h"
#include "common/sys/strbuf.h"
#include "store/chunks.h"
#include "track/cells.h"
#include "track/name_pattern.h"
#include "track/stacks/stack_quota.h"

#include <string.h>

/* About what a tag takes in all tables, besides two copies of its name. */
enum { TAG_BYTES = 160 };

/* A tag is late if it is new when the share of the budget is spent. Any kind may come without end: names need
 * not differ in numbers, and a few constants can nest in ever new ways. So each kind has a count of its own,
 * which may reach one for every SHARE_PER_LATE_TAG bytes of the share. */
enum lateness { IN_TIME, LATE_PATTERN, LATE_OUTERMOST_CONSTANT, LATE_NESTED_CONSTANT, LATENESS_COUNT };
enum { SHARE_PER_LATE_TAG = 2048 };

static struct tags {
	struct hl_chunk_table table;
	uint64_t bytes;
	uint64_t counts[LATENESS_COUNT];
} tags;

void hl_tags_reset(void)
{
	tags = (struct tags){ .table = HL_TABLE(HL_CHUNK_TAGS, struct hl_tag_entry) };
}

/* A library's constants do not count: another may be loaded in its place. */
static bool is_constant(const char *name)
{
	uintptr_t address = (uintptr_t)name - _r_debug.r_map->l_addr;

	for (size_t i = 0; i < hl_program.header_count; i++) {
		const ElfW(Phdr) *segment = &hl_program.headers[i];
		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
			return !(segment->p_flags & PF_W);
	}
	return false;
}

/* Holds hl_storage_lock. */
static struct hl_tag *add_tag(const struct hl_cell_owner *owner, const struct hl_tag *parent,
                              const char *name)
{
	size_t size = strlen(name) + 1;
	struct hl_tag *tag = hl_memory_spend(sizeof *tag + size);
	struct hl_tag_entry entry = { .parent = parent->id, .thread = owner->thread_id };

	if (!tag || !(entry.name = hl_strings_add(name)))
		return NULL;
	*tag = (struct hl_tag){ .parent = parent,
		                .name = memcpy(tag + 1, name, size),
		                .depth = parent->depth + 1 };
	tag->constant = tag->name;
	HL_STORE(tags.bytes, tags.bytes + TAG_BYTES + 2 * size);
	tag->entry = hl_table_add(&tags.table, &entry, 1, &tag->id);
	return tag->entry ? tag : NULL;
}

static enum lateness lateness_of_new(const struct hl_tag *parent, const char *name)
{
	hl_stack_quota_update();
	if (HL_LOAD(tags.bytes) + (uint64_t)hl_cells_tagged_count() * HL_CELL_BYTES <
	    hl_quota_part(HL_SHARE_TAGS))
		return IN_TIME;
	if (!is_constant(name))
		return LATE_PATTERN;
	return parent->depth ? LATE_NESTED_CONSTANT : LATE_OUTERMOST_CONSTANT;
}

static bool has_room(enum lateness lateness)
{
	return hl_quota_is_below(HL_MARK_NAMES) &&
	       (lateness == IN_TIME ||
	        HL_LOAD(tags.counts[lateness]) < hl_quota_part(HL_SHARE_TAGS) / SHARE_PER_LATE_TAG);
}

static uint64_t key_of(const struct hl_tag *parent, const char *name)
{
	return hl_stack_hash(hl_hash_string(0, name), parent->id);
}

/* A program may name a tag for each request, and each tag has its own cells. Past their share of the budget,
 * new names become patterns, but for the program's constants. */
static struct hl_tag *child_named(struct hl_cell_owner *owner, const struct hl_tag *parent, const char *given)
{
	char changed[HL_TAG_NAME_SIZE];
	const char *name = hl_abridge(given, changed, sizeof changed);
	uint64_t key = key_of(parent, name);
	struct hl_tag *tag = (struct hl_tag *)hl_map_get(&owner->tag_by_hash, key);
	enum lateness lateness = tag ? IN_TIME : lateness_of_new(parent, given);

	if (lateness == LATE_PATTERN) {
		hl_name_pattern(name, changed);
		name = changed;
		if (key != key_of(parent, name))
			hl_note_flag(HL_FLAG_TAGS_FOLDED);
		key = key_of(parent, name);
		tag = (struct hl_tag *)hl_map_get(&owner->tag_by_hash, key);
	}
	if (tag || parent->depth == HL_TAG_DEPTH_LIMIT || !has_room(lateness) ||
	    !hl_map_reserve(&owner->tag_by_hash) || !hl_lock(&hl_storage_lock))
		return tag;
	tag = add_tag(owner, parent, name);
	HL_STORE(tags.counts[lateness], tags.counts[lateness] + 1);
	hl_unlock(&hl_storage_lock);
	if (tag)
		hl_map_put(&owner->tag_by_hash, key, (uintptr_t)tag);
	return tag;
}

bool hl_tags_push(struct hl_thread *thread, const char *name)
{
	struct hl_tag *tag = child_named(thread->owner, thread->tag, name);

	if (!tag) {
		hl_note_flag(HL_FLAG_TAGS_LOST);
		return false;
	}
	if (is_constant(name))
		tag->constant = name;
	*hl_tags_cache_slot(thread, name) = tag;
	hl_tags_visit(thread, tag);
	return true;
}

static const struct hl_tag *ancestor_at(const struct hl_tag *tag, uint32_t depth)
{
	while (tag->depth > depth)
		tag = tag->parent;
	return tag;
}

uint32_t hl_tags_start(struct hl_thread *thread, const struct hl_tag *open)
{
	static const struct hl_tag none;

	for (size_t i = 0; i < sizeof thread->recent_tags / sizeof(struct hl_tag *); i++)
		thread->recent_tags[i] = &none;
	thread->tag = &thread->owner->root_tag;
	for (uint32_t depth = 1; open && depth <= open->depth; depth++)
		if (!hl_tags_push(thread, ancestor_at(open, depth)->name))
			return open->depth - depth + 1;
	return 0;
}
