#include "store/descendants.h"

#include "common/bulky.h"
#include "common/folder.h"
#include "store/chunks.h"
#include "store/place.h"

static void count_profile(int folder, const char *name, void *count)
{
	uint32_t tag;

	(void)folder;
	*(uint32_t *)count += hl_ends_with(name, HL_PROFILE_SUFFIX) && hl_name_tag(name, &tag) &&
	                      tag == (uint32_t)hl_place.run.id;
}

void hl_descendants_note(void)
{
	static HL_BULKY char path[PATH_MAX];
	uint32_t count = 0;

	if (!hl_place.is_root || hl_place.kind != HL_PLACE_NAMED || hl_place.self.job.rank >= 0)
		return;
	struct hl_text folder = HL_TEXT(path);
	hl_run_procs_folder(&hl_place.run, &folder);
	if (hl_folder_list(path, count_profile, &count) == 0)
		hl_header->descendants = count;
}
