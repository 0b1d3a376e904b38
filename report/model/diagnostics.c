#include "report/model/diagnostics.h"

#include "common/format/profile.h"

#define AS_ROW(code, severity, blocks_budget, text) { HL_SEVERITY_##severity, blocks_budget, code##_TEXT },
const struct hl_diagnostic_row hl_diagnostic_rows[HL_DIAG_COUNT] = { HL_DIAGNOSTICS(AS_ROW) };

/* In the order of a report's caveats, with the gravest last. The row without a bit stands for every bit of
 * `losses` that has no row: a later library may set one. */
static const struct hl_loss_row loss_rows[] = {
	{ HL_LOSS_FILE, 0, HL_LOSES_STACKS, "Some stacks were lost: the profile could not grow", NULL },
	{ HL_LOSS_MEMORY, 0, HL_LOSES_STACKS, "Some stacks were lost: heapline got no memory for its tables.",
	  NULL },
	{ HL_LOSS_QUOTA, 0, HL_LOSES_STACKS,
	  "Some stacks were lost: stack:memory had no room even for shortened ones.", NULL },
	{ HL_LOSS_BUSY, 0, HL_LOSES_STACKS,
	  "Some stacks were lost: calls came while heapline was interrupted, by a signal for example.",
	  NULL },
	{ HL_LOSS_FREES, 0, HL_LOSES_BYTES,
	  "Some frees could not be matched with their stacks, so live and peak bytes are estimates.",
	  "has frees that could not be matched, so its bytes are estimates" },
	{ HL_LOSS_UNSEEN, 0, HL_LOSES_CALLS,
	  "The program also allocates or frees in ways that heapline cannot see, so the figures may be far "
	  "off.",
	  "also allocates or frees in ways that heapline cannot see" },
	{ 0, 0, HL_LOSES_CALLS, "Some data was lost, for a reason that this heapline-report does not know.",
	  "lost data for a reason that this heapline-report does not know" },
	{ 0, HL_FLAG_PARTIAL, HL_LOSES_CALLS,
	  "Recording was off for some threads (heapline_disable or filter:enabled). What they allocated "
	  "meanwhile is in no figure.",
	  "was recorded only in part (heapline_disable, filter:enabled, c:malloc or python:raw)" },
	{ 0, HL_FLAG_DESCENDANTS_BARRED, HL_LOSES_PROCESSES,
	  "Some of its children, or the program that it ran next, are missing: after it gave up "
	  "privileges or entered a sandbox, they could make no files.",
	  "started processes that could make no files" },
};

bool hl_diagnostics_have(const struct hl_diagnostics *list, enum hl_diagnostic_code code)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i].code == code)
			return true;
	return false;
}

size_t hl_diagnostics_count(const struct hl_diagnostics *list, enum hl_severity severity)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += hl_diagnostic_severity(&list->items[i]) == severity;
	return count;
}

void hl_diagnostics_copy(struct hl_diagnostics *to, const struct hl_diagnostics *from,
                         enum hl_severity severity, const char *prefix)
{
	for (size_t i = 0; i < from->count; i++)
		if (hl_diagnostic_severity(&from->items[i]) == severity)
			HL_PUSH(*to, { from->items[i].code, hl_format("%s%s", prefix, from->items[i].text) });
}

void hl_diagnostics_texts(const struct hl_diagnostics *list, enum hl_severity severity,
                          struct hl_string_list *texts)
{
	for (size_t i = 0; i < list->count; i++)
		if (hl_diagnostic_severity(&list->items[i]) == severity)
			HL_PUSH(*texts, hl_copy(list->items[i].text));
}

void hl_diagnostics_free(struct hl_diagnostics *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i].text);
	free(list->items);
}

static bool is_for_unknown_bits(const struct hl_loss_row *row)
{
	return !row->losses && !row->flags;
}

const struct hl_loss_row *hl_loss_next(uint32_t losses, uint32_t flags, const struct hl_loss_row *previous)
{
	uint32_t unknown = losses;

	for (size_t i = 0; i < HL_COUNT_OF(loss_rows); i++)
		unknown &= ~loss_rows[i].losses;
	for (const struct hl_loss_row *row = previous ? previous + 1 : loss_rows;
	     row < loss_rows + HL_COUNT_OF(loss_rows); row++)
		if (losses & row->losses || flags & row->flags || (unknown && is_for_unknown_bits(row)))
			return row;
	return NULL;
}

const char *hl_loss_blocker(uint32_t losses, uint32_t flags, enum hl_loss_extent extent)
{
	const char *blocker = NULL;

	/* A known cause tells the user more than an unknown one. */
	for (const struct hl_loss_row *row = NULL; (row = hl_loss_next(losses, flags, row));)
		if (row->extent >= extent && !(blocker && is_for_unknown_bits(row)))
			blocker = row->blocker;
	return blocker;
}
