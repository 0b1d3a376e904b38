#include "store/command_chunk.h"

#include "base/command.h"
#include "base/settings.h"
#include "common/format/command_entry.h"
#include "store/chunks.h"

#include <string.h>

static struct hl_command_entry *entry; /* only ever written to, since anyone may change the file */

static void store(struct hl_command_line line)
{
	uint32_t flags = (line.is_title ? HL_COMMAND_TITLE : 0) | (line.is_cut ? HL_COMMAND_CUT : 0);
	uint64_t checksum = hl_command_checksum(line.arguments, line.size, flags);

	memset(mempcpy(entry->arguments, line.arguments, line.size), 0, line.capacity - line.size);
	*entry = (struct hl_command_entry){ checksum, (uint32_t)line.size, flags };
}

void hl_command_chunk_reset(void)
{
	entry = NULL;
}

void hl_command_chunk_add(void)
{
	if (HL_SETTING(INFO_HIDDEN))
		return;
	struct hl_command_line line = hl_command_read();
	uint32_t size = (uint32_t)(sizeof *entry + line.capacity);
	struct hl_chunk model = { .type = HL_CHUNK_COMMAND, .entry_size = 1, .first_id = 1, .count = size };
	struct hl_chunk *chunk = hl_chunk_add(model, size, size);

	if (!chunk)
		return;
	entry = hl_chunk_entries(chunk);
	store(line);
}

bool hl_command_chunk_update(void)
{
	if (!entry || !hl_command_has_changed() || !hl_try_lock(&hl_storage_lock))
		return false;
	store(hl_command_read());
	hl_unlock(&hl_storage_lock);
	return true;
}
