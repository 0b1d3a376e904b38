#include "store/descendants.h"

#include "common/sys/folder.h"
#include "common/sys/large_bss.h"
#include "store/chunks.h"
#include "store/destination.h"

static void count_profile(int folder, const char *name, void *count)
{
	uint32_t tag;

	(void)folder;
	*(uint32_t *)count += hl_ends_with(name, HL_PROFILE_SUFFIX) && hl_name_tag(name, &tag) &&
	                      tag == (uint32_t)hl_destination.run.id;
}

void hl_descendants_note(void)
{
	static HL_LARGE_BSS char path[PATH_MAX];
	uint32_t count = 0;

	if (!hl_destination.is_root || hl_destination.kind != HL_DESTINATION_NAMED ||
	    hl_destination.self.job.rank >= 0)
		return;
	struct hl_strbuf folder = HL_TEXT(path);
	hl_run_env_procs_folder(&hl_destination.run, &folder);
	if (hl_folder_list(path, count_profile, &count) == 0)
		hl_header->descendants = count;
}
