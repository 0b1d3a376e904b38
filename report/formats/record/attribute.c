#include "report/formats/record/attribute.h"

#include "common/format/record_extras.h"
#include "report/formats/exit_state.h"
#include "report/formats/record/record.h"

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

static void take_end(const char *path, const struct hl_record_extras *extras, struct hl_process *process)
{
	struct hl_child_entry children[HL_MOST_CHILDREN_IN_EXTRAS];
	ssize_t size =
		extras->child_count ? getxattr(path, HL_CHILDREN_ATTRIBUTE, children, sizeof children) : 0;

	process->profile.parent_pid = extras->parent_pid;
	process->profile.start_unix_ns = extras->start_unix_ns;
	if (size < 0)
		process->profile.flags |= HL_FLAG_CHILDREN_LOST;
	hl_process_set_end(process, extras->exit_code, children,
	                   size < 0 ? 0 : (size_t)size / sizeof *children);
	/* Only exec completes a record without an exit. */
	if (process->record.complete && extras->start_unix_ns && !extras->exit_code)
		process->exit_state = HL_EXIT_REPLACED;
}

void hl_attribute_take_extras(const char *path, struct hl_process *process)
{
	union {
		struct hl_record_extras extras;
		char of_later_writer[256]; /* getxattr fails if the value does not fit */
	} value = { .of_later_writer = { 0 } };
	const struct hl_record_extras *extras = &value.extras;

	if (getxattr(path, HL_EXTRAS_ATTRIBUTE, &value, sizeof value) <= 0 ||
	    extras->calls != (uint32_t)(process->record.allocs + process->record.frees))
		return;
	process->profile.flags = extras->flags & (HL_FLAG_PARTIAL | HL_FLAG_DESCENDANTS_BARRED |
	                                          HL_FLAG_CHILDREN_LOST | HL_FLAG_RAW_EXIT);
	process->profile.losses = extras->losses & HL_LOSS_UNSEEN;
	process->profile.rss_check = extras->rss_check;
	take_end(path, extras, process);
}
