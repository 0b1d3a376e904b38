#include "common/run/earlier.h"

#include "common/format/pool.h"
#include "common/format/profile.h"
#include "common/format/trace.h"
#include "common/run/exports.h"
#include "common/run/files.h"

static HL_LARGE_BSS char path[PATH_MAX], other_path[PATH_MAX];

static bool holds_first_process(const char *name, uint32_t slot)
{
	return hl_sys_exists(hl_path_in_slot(path, name, slot, ".csv")) ||
	       hl_sys_exists(hl_path_in_slot(path, name, slot, HL_PROFILE_SUFFIX));
}

static bool is_used(const char *name, uint32_t slot)
{
	return holds_first_process(name, slot) ||
	       hl_sys_exists(hl_path_in_slot(path, name, slot, HL_PROCS_SUFFIX));
}

static bool holds_root(const struct hl_run_env *run, uint32_t slot)
{
	struct hl_strbuf text = HL_TEXT(path);

	if (!(run->flags & HL_RUN_ROOT_IS_RANK))
		return holds_first_process(run->name, slot);
	hl_name_in_slot(&text, run->name, slot, HL_PROCS_SUFFIX);
	hl_name_add_rank(&text, (int)run->root_rank, (uint32_t)run->id);
	return hl_sys_exists(path);
}

uint32_t hl_earlier_free_slot(const char *name, uint32_t tag)
{
	while (is_used(name, tag))
		tag++;
	return tag;
}

void hl_earlier_choose_slots(struct hl_run_env *run, const struct hl_identity *self)
{
	uint32_t by_tag = (uint32_t)run->id, by_pid = hl_name_tag_of_root(self->host, self->pid);

	if (hl_sys_exists(hl_path_beside(path, run->name, HL_EARLIER_SUFFIX))) {
		by_pid = hl_earlier_free_slot(run->name, by_pid);
		/* A rank that starts after its launch was moved joins it there. */
		if (!hl_run_env_knows_its_ranks(run))
			by_tag = hl_earlier_free_slot(run->name, by_tag);
		else
			while (holds_root(run, by_tag))
				by_tag++;
	}
	run->slots[0] = by_tag;
	run->slots[1] = by_pid;
}

bool hl_earlier_find(const struct hl_run_env *run, uint32_t *slot)
{
	if (!hl_sys_exists(hl_path_beside(path, run->name, HL_EARLIER_SUFFIX)))
		return false;
	for (int i = 1; i >= 0; i--) {
		*slot = (uint32_t)run->slots[i];
		if ((i == 1 || run->slots[0] != run->slots[1]) && is_used(run->name, *slot))
			return !hl_file_is_planted(hl_path_beside(path, run->name, HL_EARLIER_SUFFIX));
	}
	return false;
}

static int move_beside(const char *from, const char *to, const char *suffix, const char *magic)
{
	hl_path_beside(path, from, suffix);
	hl_path_beside(other_path, to, suffix);
	return hl_file_check_magic(path, magic) == 0 ? hl_file_move(path, other_path) : 0;
}

int hl_earlier_move_process(const char *from, char *to)
{
	struct hl_record record;
	int result = hl_record_read_owner(from, &record) == 0 ? hl_file_move(from, to) : 0;

	if (result == 0)
		result = move_beside(from, to, HL_PROFILE_SUFFIX, HL_PROFILE_MAGIC);
	if (result == 0)
		result = move_beside(from, to, HL_TRACE_SUFFIX, HL_TRACE_MAGIC);
	if (result == 0)
		result = move_beside(from, to, HL_POOL_SUFFIX, HL_POOL_MAGIC);
	if (result == 0)
		hl_exports_move(from, to);
	return result;
}
