#include "report/read/attribute.h"

#include "common/annex.h"
#include "report/read/record.h"

#include <sys/xattr.h>

void hl_attribute_take_record(const char *path, struct hl_record *record)
{
	char content[HL_RECORD_MAX_SIZE + 1];
	ssize_t size = getxattr(path, HL_RECORD_ATTRIBUTE, content, sizeof content - 1);
	struct hl_record last;
	struct hl_error ignored;

	if (size <= 0)
		return;
	content[size] = '\0';
	if (hl_record_parse(content, (size_t)size, path, &last, &ignored) == 0 && last.pid == record->pid)
		*record = last;
}

void hl_attribute_take_annex(const char *path, struct hl_process *process)
{
	union {
		struct hl_annex annex;
		char of_later_writer[256];
	} value = { .of_later_writer = { 0 } };
	const struct hl_annex *annex = &value.annex;

	if (getxattr(path, HL_ANNEX_ATTRIBUTE, &value, sizeof value) <= 0 ||
	    annex->calls != (uint32_t)(process->record.allocs + process->record.frees))
		return;
	process->profile.flags = annex->flags & (HL_FLAG_PARTIAL | HL_FLAG_DESCENDANTS_BARRED);
	process->profile.losses = annex->losses & HL_LOSS_UNSEEN;
	process->profile.rss_check = annex->rss_check;
}
