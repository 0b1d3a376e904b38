#include "report/formats/hlprof/threads.h"

#include <sys/param.h>

enum { NAME_SIZE_LIMIT = 4096 };

struct taken_tag {
	uint32_t scope, depth;
};

struct taker {
	const struct hl_chunk_file *file;
	const struct hl_thread_tables *tables;
	const struct hl_table *strings;
	struct hl_threading *threading;
	struct taken_tag *tags; /* by id */
};

int hl_threads_read(struct hl_chunk_file *file, struct hl_thread_tables *tables)
{
	int result = hl_chunks_read(file, HL_CHUNK_TAGGINGS, sizeof(struct hl_tagging), &tables->taggings);

	if (result == 0)
		result = hl_chunks_read(file, HL_CHUNK_TAGS, sizeof(struct hl_tag_entry), &tables->tags);
	if (result == 0)
		result = hl_chunks_read(file, HL_CHUNK_THREADS, sizeof(struct hl_thread_entry),
		                        &tables->threads);
	return result;
}

void hl_threads_free(struct hl_thread_tables *tables)
{
	hl_table_free(&tables->taggings);
	hl_table_free(&tables->tags);
	hl_table_free(&tables->threads);
}

static int take_threads(const struct taker *taker)
{
	const struct hl_thread_entry *entry = taker->tables->threads.entries;

	hl_threading_add_thread(taker->threading, NULL);
	for (uint32_t id = 1; id <= taker->tables->threads.count; id++, entry++) {
		const char *name = hl_table_string(taker->strings, entry->name, NAME_SIZE_LIMIT);
		if (!name)
			return hl_chunks_damaged(taker->file, "a thread's name is missing");
		hl_threading_add_thread(taker->threading, name);

		struct hl_thread_group *thread = &taker->threading->threads.items[id];
		thread->tid = MAX(entry->first_tid, 0);
		thread->count = entry->thread_count;
		thread->start_ns = MIN(entry->start_ns, (uint64_t)INT64_MAX);
		HL_PUSH(thread->ids, id);
	}
	return 0;
}

static int take_tags(const struct taker *taker)
{
	const struct hl_tag_entry *entries = taker->tables->tags.entries;
	struct hl_threading *threading = taker->threading;

	for (uint32_t id = 1; id <= taker->tables->tags.count; id++) {
		const struct hl_tag_entry *entry = &entries[id - 1];
		const char *name = hl_table_string(taker->strings, entry->name, NAME_SIZE_LIMIT);
		if (!name)
			return hl_chunks_damaged(taker->file, "a tag's name is missing");
		if (entry->parent >= id || entry->thread >= threading->threads.count ||
		    (entry->parent && entries[entry->parent - 1].thread != entry->thread))
			return hl_chunks_damaged(taker->file,
			                         "a tag has a parent or thread that does not exist");
		if (taker->tags[entry->parent].depth == HL_SCOPE_DEPTH_LIMIT)
			return HL_FAIL(taker->file->error, -EFBIG,
			               "%s has tags that are more than %d deep, which is the limit",
			               taker->file->path, HL_SCOPE_DEPTH_LIMIT);

		uint32_t parent = entry->parent ? taker->tags[entry->parent].scope
		                                : threading->threads.items[entry->thread].root;
		taker->tags[id] = (struct taken_tag){ hl_threading_add_scope(threading, parent, name),
			                              taker->tags[entry->parent].depth + 1 };
		hl_threading_scope(threading, taker->tags[id].scope)->visits =
			(int64_t)MIN(entry->visits, (uint64_t)INT64_MAX);
	}
	return 0;
}

static int place_cells(const struct taker *taker, const struct hl_table *cells, uint32_t *scopes)
{
	const struct hl_tagging *tagging = taker->tables->taggings.entries;

	for (size_t i = 0; i < cells->spans.count; i++) {
		const struct hl_span *span = &cells->spans.items[i];
		if (span->thread >= taker->threading->threads.count)
			return hl_chunks_damaged(taker->file, "a cell has a thread that does not exist");
		for (size_t n = 0; n < span->count; n++)
			scopes[span->index + n] = taker->threading->threads.items[span->thread].root;
	}
	for (size_t i = 0; i < taker->tables->taggings.count; i++, tagging++) {
		size_t index;
		if (!tagging->tag || tagging->tag > taker->tables->tags.count)
			return hl_chunks_damaged(taker->file, "a cell has a tag that does not exist");
		/* A cell that is not there is newer than those that were read. */
		if (hl_table_find(cells, tagging->cell, &index))
			scopes[index] = taker->tags[tagging->tag].scope;
	}
	return 0;
}

int hl_threads_take(const struct hl_chunk_file *file, const struct hl_thread_tables *tables,
                    const struct hl_table *strings, const struct hl_table *cells,
                    struct hl_threading *threading, uint32_t *scopes)
{
	if (!hl_table_is_dense(&tables->threads) || !hl_table_is_dense(&tables->tags))
		return hl_chunks_damaged(file, "part of a table is missing");

	struct taker taker = { file, tables, strings, threading,
		               hl_alloc(tables->tags.count + 1, sizeof *taker.tags) };
	int result = take_threads(&taker);
	if (result == 0)
		result = take_tags(&taker);
	if (result == 0)
		result = place_cells(&taker, cells, scopes);
	free(taker.tags);
	return result;
}
