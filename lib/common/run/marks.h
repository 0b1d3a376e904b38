/* marks.h: small hidden files in run.procs, by which the processes of a run tell each other, and the report,
 * what has happened. They are removed and moved with the run. */
#ifndef HL_COMMON_RUN_MARKS_H
#define HL_COMMON_RUN_MARKS_H

#include "common/sys/strbuf.h"

#define HL_MARK_SUFFIX ".mark"

/* Some descendants made no files, to spare the disk. The second mark says that the warning has been
 * printed. */
#define HL_MARK_FLOOR "floor"
#define HL_MARK_FLOOR_SAID "floor-said"

/* Adds a mark's name to the path of a run.procs folder. */
static inline void hl_name_add_mark(struct hl_strbuf *folder, const char *mark, uint32_t tag)
{
	hl_strbuf_format(folder, "/.%s.%08x" HL_MARK_SUFFIX, mark, tag);
}

#endif
