#include "track/reallocs.h"

#include "store/chunks.h"

uint64_t *hl_reallocs_add_row(struct hl_thread *thread, uint32_t old_class)
{
	if (!hl_lock(&hl_storage_lock)) {
		hl_note_loss(HL_LOSS_BUSY);
		return NULL;
	}
	thread->realloc_counts[old_class] =
		hl_counters_add(HL_CHUNK_REALLOCS, old_class * HL_SIZE_CLASSES, HL_SIZE_CLASSES);
	hl_unlock(&hl_storage_lock);
	return thread->realloc_counts[old_class];
}
