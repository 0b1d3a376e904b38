#include "report/write/residency_rows.h"

#include <sys/param.h>

enum { NOTEWORTHY_BYTES = 1 << 20 };

static bool is_noteworthy(uint64_t bytes, uint64_t whole)
{
	return bytes >= NOTEWORTHY_BYTES && bytes >= whole / 10;
}

const struct hl_residency *hl_residency_first_shown(const struct hl_profile_data *data)
{
	const struct hl_residency *highest = &data->residency[HL_RESIDENCY_HIGHEST];
	const struct hl_residency *latest = &data->residency[HL_RESIDENCY_LATEST];

	return is_noteworthy(highest->rss_bytes - latest->rss_bytes, highest->rss_bytes) ? highest : latest;
}

struct hl_figure hl_residency_when(const struct hl_view *view, const struct hl_residency *sample)
{
	const struct hl_profile_data *data = view->data;
	size_t points = data->timeline.count;
	bool is_last = sample == &data->residency[HL_RESIDENCY_LATEST] &&
	               (!points || sample->time_ns >= data->timeline.items[points - 1].time_ns);

	return is_last && view->process->exit_state == HL_EXIT_EXITED
	               ? hl_phrase("at exit")
	               : hl_phrase("at %s s", hl_seconds(sample->time_ns).text);
}

bool hl_residency_has_row(const struct hl_profile_data *data, enum hl_residency_row row)
{
	return row != HL_ROW_SHARED || hl_residency_first_shown(data)->shared_bytes ||
	       data->residency[HL_RESIDENCY_LATEST].shared_bytes;
}

const char *const hl_residency_labels[HL_RESIDENCY_ROWS] = {
	[HL_ROW_IN_USE] = "Heap in use",     [HL_ROW_KEPT] = "Freed, kept by the allocator",
	[HL_ROW_MAPPED] = "Mappings (mmap)", [HL_ROW_SHARED] = "Shared memory",
	[HL_ROW_FILES] = "Files and code",   [HL_ROW_OTHER] = "Other",
	[HL_ROW_OWN] = "heapline's own",     [HL_ROW_ALL] = "RSS in all",
};

int64_t hl_residency_bytes(const struct hl_residency *sample, enum hl_residency_row row)
{
	const uint64_t bytes[HL_RESIDENCY_ROWS] = {
		[HL_ROW_IN_USE] = sample->in_use_bytes,
		[HL_ROW_KEPT] = sample->kept_bytes,
		[HL_ROW_MAPPED] = sample->mapped_bytes,
		[HL_ROW_SHARED] = sample->shared_bytes,
		[HL_ROW_FILES] = sample->file_bytes,
		[HL_ROW_OTHER] = sample->other_bytes + sample->header_bytes,
		[HL_ROW_OWN] = sample->own_bytes,
		[HL_ROW_ALL] = sample->rss_bytes,
	};

	return (int64_t)bytes[row];
}

/* A process that has not exited may have touched much memory since the library's last sample. */
static struct hl_figure comment_on_total(const struct hl_view *view)
{
	const struct hl_residency *samples = view->data->residency;
	int64_t latest = (int64_t)samples[HL_RESIDENCY_LATEST].rss_bytes,
		now = view->figures[HL_FIGURE_VMRSS];
	int64_t highest = (int64_t)samples[HL_RESIDENCY_HIGHEST].rss_bytes,
		peak = view->figures[HL_FIGURE_VMHWM];

	if (view->end == HL_END_RUNNING && !view->quality.rss_is_old && now >= 0 &&
	    is_noteworthy((uint64_t)llabs(now - latest), (uint64_t)latest))
		return hl_phrase("it is %s now", hl_size(now).text);
	if (peak > highest && is_noteworthy((uint64_t)(peak - highest), (uint64_t)peak))
		return hl_phrase("no sample was near its peak, %s", hl_size(peak).text);
	return hl_phrase("%s",
	                 view->process->exit_state == HL_EXIT_KILLED ? "it may have grown after that" : "");
}

/* Whether the row holds much memory that heapline did not see, mappings apart. Such memory lands in "Other",
 * or else looks like memory that the allocator kept. */
static bool has_unseen(const struct hl_view *view, const struct hl_residency *sample,
                       enum hl_residency_row row)
{
	const struct hl_rss_check *check = &view->process->profile.rss_check;
	bool is_latest = sample == &view->data->residency[HL_RESIDENCY_LATEST];
	uint64_t unseen = (uint64_t)(is_latest ? check->last_unseen_kib : check->most_unseen_kib) * 1024;

	unseen -= MIN(unseen, sample->mapped_bytes);
	return is_noteworthy(unseen, sample->rss_bytes) &&
	       row == (sample->other_bytes >= unseen ? HL_ROW_OTHER : HL_ROW_KEPT) &&
	       (uint64_t)hl_residency_bytes(sample, row) >= unseen;
}

struct hl_figure hl_residency_comment(const struct hl_view *view, const struct hl_residency *sample,
                                      enum hl_residency_row row)
{
	uint64_t absent =
		sample->heap_bytes > sample->in_use_bytes ? sample->heap_bytes - sample->in_use_bytes : 0;

	if (row == HL_ROW_ALL)
		return comment_on_total(view);
	if (row == HL_ROW_IN_USE && sample->flags & HL_RESIDENCY_EXCESS)
		return hl_phrase("doubtful: pages that were only read look resident too");
	if (row == HL_ROW_IN_USE && !sample->flags && is_noteworthy(absent, sample->heap_bytes))
		return hl_phrase("%s more is not resident", hl_size((int64_t)absent).text);
	if (row == HL_ROW_MAPPED && !view->data->tables[HL_SPACE_MAPPINGS])
		return hl_phrase("not recorded, so in Other");
	if (row == HL_ROW_FILES && !view->data->knows_shared_bytes)
		return hl_phrase("with any named shared memory");
	if (has_unseen(view, sample, row))
		return hl_phrase("with memory that heapline did not see");
	if (row != HL_ROW_OTHER)
		return (struct hl_figure){ "" };
	if (sample->flags & HL_RESIDENCY_GAPS)
		return hl_phrase("with regions that were not measured");
	if (is_noteworthy(sample->header_bytes, (uint64_t)hl_residency_bytes(sample, HL_ROW_OTHER)))
		return hl_phrase("%s is the blocks' headers", hl_size((int64_t)sample->header_bytes).text);
	return hl_phrase("stacks, globals");
}
