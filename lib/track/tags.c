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

/* Roughly what a tag costs of the quota, besides two copies of its name. */
enum { TAG_BYTES = 160 };

/* A tag is late if it is first opened after tags have used their share of the quota. Each class of late tags
 * can be endless: names need not differ only in numbers, and a few constants can nest in ever new ways. So
 * each class is limited separately, to one tag for every SHARE_PER_LATE_TAG bytes of the share. */
enum tag_class { WITHIN_SHARE, LATE_PATTERN, LATE_OUTERMOST_CONSTANT, LATE_NESTED_CONSTANT, TAG_CLASSES };
enum { SHARE_PER_LATE_TAG = 2048 };

static struct tag_table {
	struct hl_chunk_table table;
	uint64_t bytes;
	uint64_t counts[TAG_CLASSES];
} tags;

void hl_tags_reset(void)
{
	tags = (struct tag_table){ .table = HL_TABLE(HL_CHUNK_TAGS, struct hl_tag_entry) };
}

/* Whether the name is in the program's read-only data. A library's does not count, since it may be
 * unloaded. */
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

static enum tag_class class_of_new(const struct hl_tag *parent, const char *name)
{
	hl_stack_quota_update();
	if (HL_LOAD(tags.bytes) + (uint64_t)hl_cells_tagged_count() * HL_CELL_BYTES <
	    hl_quota_part(HL_SHARE_TAGS))
		return WITHIN_SHARE;
	if (!is_constant(name))
		return LATE_PATTERN;
	return parent->depth ? LATE_NESTED_CONSTANT : LATE_OUTERMOST_CONSTANT;
}

static bool has_room(enum tag_class tag_class)
{
	return hl_quota_is_below(HL_MARK_NAMES) &&
	       (tag_class == WITHIN_SHARE ||
	        HL_LOAD(tags.counts[tag_class]) < hl_quota_part(HL_SHARE_TAGS) / SHARE_PER_LATE_TAG);
}

static uint64_t key_of(const struct hl_tag *parent, const char *name)
{
	return hl_stack_hash(hl_hash_string(0, name), parent->id);
}

/* A program may name a tag for each request, and each tag has its own cells. Once tags have used their share
 * of the quota, new names become patterns, unless they are constants of the program. */
static struct hl_tag *child_named(struct hl_cell_owner *owner, const struct hl_tag *parent, const char *given)
{
	char changed[HL_TAG_NAME_SIZE];
	const char *name = hl_abridge(given, changed, sizeof changed);
	uint64_t key = key_of(parent, name);
	struct hl_tag *tag = (struct hl_tag *)hl_map_get(&owner->tag_by_hash, key);
	enum tag_class tag_class = tag ? WITHIN_SHARE : class_of_new(parent, given);

	if (tag_class == LATE_PATTERN) {
		hl_name_pattern(name, changed);
		name = changed;
		if (key != key_of(parent, name))
			hl_note_flag(HL_FLAG_TAGS_FOLDED);
		key = key_of(parent, name);
		tag = (struct hl_tag *)hl_map_get(&owner->tag_by_hash, key);
	}
	if (tag || parent->depth == HL_TAG_DEPTH_LIMIT || !has_room(tag_class) ||
	    !hl_map_reserve(&owner->tag_by_hash) || !hl_lock(&hl_storage_lock))
		return tag;
	tag = add_tag(owner, parent, name);
	HL_STORE(tags.counts[tag_class], tags.counts[tag_class] + 1);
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
