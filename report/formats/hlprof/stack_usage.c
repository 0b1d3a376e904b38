/* stack_usage.c: decodes each thread's deepest stack use. common/format/stack_usage.h has the rules. */
#include "report/formats/hlprof/reader.h"

#include <string.h>

struct deepest_usage {
	uint32_t thread;
	const char *name;
	const struct hl_stack_usage_entry *entry;
};

static const struct hl_stack_usage_frame *frames_of(const struct hl_stack_usage_entry *entry,
                                                    const struct hl_entry_table *frames)
{
	return entry->frame_count
	               ? (const struct hl_stack_usage_frame *)frames->entries + (entry->first_frame - 1)
	               : NULL;
}

/* No frame is in two entries, so `frames_left` bounds the work. */
static bool is_whole(const struct hl_stack_usage_entry *entry, const struct hl_entry_table *frames,
                     size_t frame_count, size_t *frames_left)
{
	if (!entry->bytes || (entry->bytes | entry->stack_bytes | entry->time_ns) > INT64_MAX ||
	    entry->frame_count > *frames_left ||
	    (entry->frame_count &&
	     (!entry->first_frame || entry->first_frame - 1 > frames->count - entry->frame_count)))
		return false;
	*frames_left -= entry->frame_count;

	const struct hl_stack_usage_frame *own = frames_of(entry, frames);
	for (uint32_t i = 0; i < entry->frame_count; i++)
		if (!own[i].frame || own[i].frame > frame_count)
			return false;
	return hl_stack_usage_checksum(entry, own) == entry->checksum;
}

static int deepest_first(const void *left, const void *right)
{
	const struct hl_stack_usage_entry *a = &((const struct hl_thread_stack_usage *)left)->entry,
					  *b = &((const struct hl_thread_stack_usage *)right)->entry;

	return a->bytes != b->bytes ? HL_COMPARE(b->bytes, a->bytes) : HL_COMPARE(a->thread, b->thread);
}

void hl_stack_usage_decode(const struct hl_chunk_file *file, size_t frame_count, struct hl_profile_data *data)
{
	const struct hl_entry_table *entries = &file->tables[HL_CHUNK_STACK_USAGE],
				    *frames = &file->tables[HL_CHUNK_STACK_USAGE_FRAMES];
	struct hl_set candidates = HL_SET(uint32_t, struct deepest_usage);
	const struct hl_stack_usage_entry *entry = entries->entries;
	size_t frames_left = hl_table_is_dense(frames) ? frames->count : 0;

	for (size_t i = 0; i < data->threading->threads.count; i++) {
		const struct hl_thread_group *thread = &data->threading->threads.items[i];
		for (size_t n = 0; n < thread->ids.count; n++)
			((struct deepest_usage *)hl_set_entry(&candidates, &thread->ids.items[n]))->name =
				thread->name;
	}
	for (size_t i = 0; i < entries->count; i++, entry++) {
		struct deepest_usage *best = hl_set_entry(&candidates, &entry->thread);
		if (is_whole(entry, frames, frame_count, &frames_left) &&
		    (!best->entry || entry->bytes > best->entry->bytes))
			best->entry = entry;
	}
	for (size_t id = 1; id <= candidates.count; id++) {
		const struct deepest_usage *best = hl_set_at(&candidates, id);
		if (!best->entry)
			continue;
		struct hl_thread_stack_usage usage = { *best->entry, best->name ? hl_copy(best->name) : NULL,
			                               hl_alloc(best->entry->frame_count,
			                                        sizeof *usage.frames) };
		if (usage.entry.frame_count)
			memcpy(usage.frames, frames_of(best->entry, frames),
			       usage.entry.frame_count * sizeof *usage.frames);
		HL_PUSH(data->stack_usage, usage);
	}
	HL_SORT(data->stack_usage, deepest_first);
	hl_set_clear(&candidates);
}
