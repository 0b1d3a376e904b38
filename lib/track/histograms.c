#include "track/histograms.h"

#include "base/memory.h"
#include "base/settings.h"
#include "store/chunks.h"

/* With the histogram off, counting into memory that nobody reads is cheaper than a test in every call. */
static uint64_t *scratch_page(struct hl_thread *thread)
{
	for (int page = 0; page < HL_SIZE_PAGES; page++)
		if (thread->size_counts[page])
			return thread->size_counts[page];
	return hl_memory_take(HL_SIZES_PER_PAGE * sizeof(uint64_t));
}

bool hl_sizes_add_page(struct hl_thread *thread, size_t requested)
{
	uint32_t page = hl_size_bucket(requested) / HL_SIZES_PER_PAGE;

	if (!hl_lock_or_note_loss(&hl_storage_lock))
		return false;
	thread->size_counts[page] = HL_SETTING(DISTR_ALLOC_SIZE)
	                                    ? hl_chunk_add_full(HL_CHUNK_SIZES, sizeof(uint64_t),
	                                                        page * HL_SIZES_PER_PAGE, HL_SIZES_PER_PAGE)
	                                    : scratch_page(thread);
	hl_unlock(&hl_storage_lock);
	return thread->size_counts[page];
}

uint64_t *hl_reallocs_add_row(struct hl_thread *thread, uint32_t old_class)
{
	if (!hl_lock_or_note_loss(&hl_storage_lock))
		return NULL;
	thread->realloc_counts[old_class] = hl_chunk_add_full(HL_CHUNK_REALLOCS, sizeof(uint64_t),
	                                                      old_class * HL_SIZE_CLASSES, HL_SIZE_CLASSES);
	hl_unlock(&hl_storage_lock);
	return thread->realloc_counts[old_class];
}
