/* threads.c: turns the threads, tags and taggings of a profile into a threading, in which a thread's index is
 * its id in the profile. */
#include "report/formats/hlprof/reader.h"

#include <sys/param.h>

enum { NAME_SIZE_LIMIT = 4096 };

struct decoded_tag {
	uint32_t scope, depth;
};

static int add_threads(const struct hl_chunk_file *file, struct hl_threading *threading)
{
	const struct hl_thread_entry *entry = file->tables[HL_CHUNK_THREADS].entries;

	hl_threading_add_thread(threading, NULL);
	for (uint32_t id = 1; id <= file->tables[HL_CHUNK_THREADS].count; id++, entry++) {
		const char *name = hl_chunks_string(file, entry->name, NAME_SIZE_LIMIT);
		if (!name)
			return hl_chunks_damaged(file, "a thread's name is missing");
		hl_threading_add_thread(threading, name);

		struct hl_thread_group *thread = &threading->threads.items[id];
		thread->tid = MAX(entry->first_tid, 0);
		thread->count = entry->thread_count;
		thread->start_ns = MIN(entry->start_ns, (uint64_t)INT64_MAX);
		HL_PUSH(thread->ids, id);
	}
	return 0;
}

/* Fills `tags`, by id. */
static int add_tags(const struct hl_chunk_file *file, struct hl_threading *threading,
                    struct decoded_tag *tags)
{
	const struct hl_tag_entry *entries = file->tables[HL_CHUNK_TAGS].entries;

	for (uint32_t id = 1; id <= file->tables[HL_CHUNK_TAGS].count; id++) {
		const struct hl_tag_entry *entry = &entries[id - 1];
		const char *name = hl_chunks_string(file, entry->name, NAME_SIZE_LIMIT);
		if (!name)
			return hl_chunks_damaged(file, "a tag's name is missing");
		if (entry->parent >= id || entry->thread >= threading->threads.count ||
		    (entry->parent && entries[entry->parent - 1].thread != entry->thread))
			return hl_chunks_damaged(file, "a tag has a parent or thread that does not exist");
		if (tags[entry->parent].depth == HL_SCOPE_DEPTH_LIMIT)
			return HL_FAIL(file->error, -EFBIG,
			               "%s has tags that are more than %d deep, which is the limit",
			               file->path, HL_SCOPE_DEPTH_LIMIT);

		uint32_t parent = entry->parent ? tags[entry->parent].scope
		                                : threading->threads.items[entry->thread].root;
		tags[id].scope = hl_threading_add_scope(threading, parent, name);
		tags[id].depth = tags[entry->parent].depth + 1;
		hl_threading_scope(threading, tags[id].scope)->visits =
			(int64_t)MIN(entry->visits, (uint64_t)INT64_MAX);
	}
	return 0;
}

static int set_scopes(const struct hl_chunk_file *file, const struct hl_threading *threading,
                      const struct decoded_tag *tags, struct hl_cells *cells)
{
	const struct hl_tagging *tagging = file->tables[HL_CHUNK_TAGGINGS].entries;

	cells->scopes = hl_alloc(cells->table->count, sizeof *cells->scopes);
	for (size_t i = 0; i < cells->table->ranges.count; i++) {
		const struct hl_id_range *range = &cells->table->ranges.items[i];
		if (range->thread >= threading->threads.count)
			return hl_chunks_damaged(file, "a cell has a thread that does not exist");
		for (size_t n = 0; n < range->count; n++)
			cells->scopes[range->index + n] = threading->threads.items[range->thread].root;
	}
	for (size_t i = 0; i < file->tables[HL_CHUNK_TAGGINGS].count; i++, tagging++) {
		size_t index;
		if (!tagging->tag || tagging->tag > file->tables[HL_CHUNK_TAGS].count)
			return hl_chunks_damaged(file, "a cell has a tag that does not exist");
		/* A cell that is not there is newer than those that were read. */
		if (hl_table_find(cells->table, tagging->cell, &index))
			cells->scopes[index] = tags[tagging->tag].scope;
	}
	return 0;
}

int hl_threads_decode(struct hl_profile_reader *reader, struct hl_threading *threading)
{
	const struct hl_chunk_file *file = &reader->file;

	if (hl_chunks_check_dense(file, HL_CHUNK_THREADS) < 0 ||
	    hl_chunks_check_dense(file, HL_CHUNK_TAGS) < 0)
		return -EINVAL;
	struct decoded_tag *tags = hl_alloc(file->tables[HL_CHUNK_TAGS].count + 1, sizeof *tags);
	int result = add_threads(file, threading);
	if (result == 0)
		result = add_tags(file, threading, tags);
	if (result == 0)
		result = set_scopes(file, threading, tags, &reader->cells[HL_SPACE_HEAP]);
	free(tags);
	return result;
}
