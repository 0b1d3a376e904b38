#include "report/formats/pack/index.h"

#include "common/run/secrets.h"

#include <string.h>
#include <sys/param.h>

enum field_type {
	NUMBER,
	OR_UNKNOWN, /* stored with 1 added, so that -1 is 0 */
	NAME,       /* a char array of HL_RECORD_FIELD_SIZE */
	TEXT,       /* an allocated string, or NULL */
	PATH,       /* a TEXT that is shown as PACK(PATH) */
};

/* The order is that of the file format: add only at the end. */
static const struct packed_field {
	enum field_type type;
	size_t offset, size;
	uint64_t highest;
} fields[] = {
#define AT(member) offsetof(struct hl_process, member), sizeof(__typeof__(((struct hl_process *)0)->member))
	{ OR_UNKNOWN, AT(record.rank), INT32_MAX },
	{ NAME, AT(record.host), 0 },
	{ NUMBER, AT(record.pid), UINT32_MAX },
	{ NAME, AT(record.job), 0 },
	{ NUMBER, AT(record.elapsed_ns), INT64_MAX },
	{ NUMBER, AT(record.allocs), INT64_MAX },
	{ NUMBER, AT(record.frees), INT64_MAX },
	{ NUMBER, AT(record.peak_bytes), INT64_MAX },
	{ NUMBER, AT(record.peak_time_ns), INT64_MAX },
	{ NUMBER, AT(record.live_bytes), INT64_MAX },
	{ OR_UNKNOWN, AT(record.vmhwm_bytes), INT64_MAX },
	{ OR_UNKNOWN, AT(record.vmrss_bytes), INT64_MAX },
	{ NUMBER, AT(record.complete), 1 },
	{ PATH, AT(record_path), 0 },
	{ TEXT, AT(program), 0 },
	{ NUMBER, AT(exit_state), HL_EXIT_UNKNOWN },
	{ NUMBER, AT(run), UINT64_MAX },
	{ NUMBER, AT(first), 1 },
	{ NUMBER, AT(owns_name), 1 },
	{ NUMBER, AT(bad_profile), 1 },
	{ NUMBER, AT(successor_unseen), 1 },
	{ NUMBER, AT(never_seen), 1 },
	{ NUMBER, AT(rss_is_old), 1 },
	{ PATH, AT(profile.path), 0 },
	{ TEXT, AT(profile.command), 0 },
	{ NUMBER, AT(profile.run_id), UINT64_MAX },
	{ NUMBER, AT(profile.start_unix_ns), UINT64_MAX },
	{ NUMBER, AT(profile.time_ns), INT64_MAX },
	{ NUMBER, AT(profile.inherited_bytes), INT64_MAX },
	{ NUMBER, AT(profile.parent_pid), UINT32_MAX },
	{ NUMBER, AT(profile.rank_count), UINT32_MAX },
	{ NUMBER, AT(profile.flags), UINT32_MAX },
	{ NUMBER, AT(profile.losses), UINT32_MAX },
	{ NUMBER, AT(profile.loss_errno), UINT32_MAX },
	{ NUMBER, AT(profile.stale), 1 },
	{ NUMBER, AT(profile.peak_moved), 1 },
	{ NUMBER, AT(profile.frees_moved), 1 },
	/* The rows above are the REQUIRED_FIELDS. An older pack's block may end before any row below. */
	{ NUMBER, AT(profile.descendants), UINT32_MAX },
	{ TEXT, AT(profile.rank_filter), 0 },
	{ NUMBER, AT(profile.rss_check.hwm_kib), UINT32_MAX },
	{ NUMBER, AT(profile.rss_check.peak_rss_kib), UINT32_MAX },
	{ NUMBER, AT(profile.rss_check.most_unseen_kib), UINT32_MAX },
	{ NUMBER, AT(profile.rss_check.last_unseen_kib), UINT32_MAX },
	{ NUMBER, AT(exit.has_status), 1 },
	{ NUMBER, AT(exit.status), UINT8_MAX },
	{ NUMBER, AT(exit.signal), INT8_MAX },
	{ NUMBER, AT(exit.by_parent), 1 },
	{ NUMBER, AT(exit.max_rss_bytes), INT64_MAX },
	{ NUMBER, AT(exit.is_own_rss), 1 },
	{ NUMBER, AT(unseen_children.count), UINT32_MAX },
	{ NUMBER, AT(unseen_children.of_unknown_size), UINT32_MAX },
	{ NUMBER, AT(unseen_children.peak_rss_bytes), INT64_MAX },
	{ NUMBER, AT(unseen_children.is_estimate), 1 },
	{ TEXT, AT(unseen_children.name), 0 },
	{ NUMBER, AT(profile.pages_peak_bytes), INT64_MAX },
#undef AT
};

enum { REQUIRED_FIELDS = 37 };

_Static_assert(HL_EXIT_EXITED == 0 && HL_EXIT_RUNNING == 1 && HL_EXIT_KILLED == 2 && HL_EXIT_REPLACED == 3 &&
                       HL_EXIT_UNKNOWN == 4 && HL_SEVERITY_COUNT == 3,
               "the file format fixes these numbers");

/* A list of texts for each severity, and then the code of each text. */
static void add_diagnostics(struct hl_bytes *block, const struct hl_diagnostics *list)
{
	struct hl_bytes codes = { 0 };

	for (enum hl_severity severity = 0; severity < HL_SEVERITY_COUNT; severity++) {
		size_t left = MIN(hl_diagnostics_count(list, severity), (size_t)HL_PACK_DIAGNOSTIC_LIMIT);
		hl_bytes_add_number(block, left);
		for (size_t i = 0; left; i++) {
			if (hl_diagnostic_severity(&list->items[i]) != severity)
				continue;
			hl_bytes_add_string(block, list->items[i].text);
			hl_bytes_add_number(&codes, list->items[i].code);
			left--;
		}
	}
	hl_bytes_add(block, codes.items, codes.count);
	free(codes.items);
}

void hl_pack_index_add_head(struct hl_bytes *index, const struct hl_run *run, uint64_t names_size)
{
	struct hl_bytes block = { 0 };

	hl_bytes_add_number(&block, names_size);
	hl_bytes_add_number(&block, run->is_selection);
	add_diagnostics(&block, &run->diagnostics);
	hl_bytes_add_block(index, &block);
	hl_bytes_add_number(index, run->processes.count);
	free(block.items);
}

/* A process from a pack has the path PACK(PATH). Only PATH is stored, so that repacking nests no names. */
static void add_path(struct hl_bytes *block, const struct hl_process *process, const char *path)
{
	const struct hl_pack *pack = process->pack;

	if (!pack || !path) {
		hl_bytes_add_string(block, hl_process_shown_path(process, path));
		return;
	}
	const char *inner = path + strlen(pack->path) + strlen("(");
	char *own = hl_format("%.*s", (int)(strlen(inner) - strlen(")")), inner);
	hl_bytes_add_string(block, own);
	free(own);
}

static void add_field(struct hl_bytes *block, const struct packed_field *field,
                      const struct hl_process *process)
{
	const void *member = (const char *)process + field->offset;
	uint64_t number = 0;

	if (field->type == NAME) {
		hl_bytes_add_string(block, member);
	} else if (field->type == TEXT) {
		hl_bytes_add_string(block, *(char *const *)member);
	} else if (field->type == PATH) {
		add_path(block, process, *(char *const *)member);
	} else {
		memcpy(&number, member, field->size);
		if (field->type == OR_UNKNOWN)
			number = number > field->highest ? 0 : number + 1;
		hl_bytes_add_number(block, number);
	}
}

void hl_pack_index_add_process(struct hl_bytes *index, const struct hl_process *process,
                               uint64_t profile_size)
{
	struct hl_bytes block = { 0 };

	hl_bytes_add_number(&block, profile_size);
	for (size_t i = 0; i < HL_COUNT_OF(fields); i++)
		add_field(&block, &fields[i], process);
	hl_bytes_add_block(index, &block);
	free(block.items);
}

/* Migrates a diagnostic from a pack without codes. The texts are those that such packs hold, and must not
 * follow changes to the table. No other diagnostic of theirs needs to be told from the rest of its list. */
static void infer_code(struct hl_diagnostic *diagnostic)
{
	if (diagnostic->code == HL_DIAG_PACKED_NOTE &&
	    strstr(diagnostic->text, " is missing, so only the processes in "))
		diagnostic->code = HL_DIAG_FIRST_MISSING;
	else if (diagnostic->code == HL_DIAG_PACKED_WARNING &&
	         hl_starts_with(diagnostic->text, "processes are missing: the disk was nearly full"))
		diagnostic->code = HL_DIAG_DISK_FULL;
}

/* A later version may have codes that this one lacks. Such a diagnostic blocks budgets, to be safe. */
static void take_code(struct hl_scanner *block, struct hl_diagnostic *diagnostic)
{
	uint64_t code = hl_scanner_number(block, UINT64_MAX);

	if (code < HL_DIAG_COUNT && hl_diagnostic_rows[code].severity == hl_diagnostic_severity(diagnostic))
		diagnostic->code = (enum hl_diagnostic_code)code;
	else if (diagnostic->code == HL_DIAG_PACKED_NOTE)
		diagnostic->code = HL_DIAG_UNKNOWN_NOTE;
}

static void take_diagnostics(struct hl_scanner *block, struct hl_diagnostics *list)
{
	static const enum hl_diagnostic_code of_list[] = { HL_DIAG_PACKED_ERROR, HL_DIAG_PACKED_NOTE,
		                                           HL_DIAG_PACKED_WARNING };

	for (size_t i = 0; i < HL_COUNT_OF(of_list); i++) {
		for (size_t left = hl_scanner_count(block, HL_PACK_DIAGNOSTIC_LIMIT); left && !block->failed;
		     left--) {
			const char *text = hl_scanner_string(block);
			block->failed |= !text;
			if (text)
				HL_PUSH(*list, { of_list[i], hl_copy(text) });
		}
	}
	bool has_codes = block->at != block->end;
	for (size_t i = 0; i < list->count; i++) {
		if (has_codes)
			take_code(block, &list->items[i]);
		else
			infer_code(&list->items[i]);
	}
}

static void take_field(struct hl_scanner *block, const struct packed_field *field, struct hl_process *process)
{
	void *member = (char *)process + field->offset;

	if (field->type == NUMBER || field->type == OR_UNKNOWN) {
		uint64_t added = field->type == OR_UNKNOWN;
		uint64_t number = hl_scanner_number(block, field->highest + added) - added;
		memcpy(member, &number, field->size);
		return;
	}
	const char *text = hl_scanner_string(block);
	if (text && field->type == NAME)
		hl_record_set_field(member, text);
	else if (text && field->type == PATH)
		*(char **)member =
			hl_format("%s(%s)", process->pack->path, hl_process_shown_path(process, text));
	else if (text)
		*(char **)member = hl_copy(text);
}

/* Reads a size, and cuts that much off the start of `left`. */
static struct hl_extent take_extent(struct hl_scanner *block, struct hl_extent *left)
{
	struct hl_extent extent = { left->offset, hl_scanner_number(block, left->size) };

	left->offset += extent.size;
	left->size -= extent.size;
	return extent;
}

static bool take_process(struct hl_scanner block, struct hl_pack *pack, struct hl_extent *left,
                         struct hl_run *run)
{
	struct hl_process process = { .pack = pack, .packed_profile = take_extent(&block, left) };

	for (size_t i = 0; i < HL_COUNT_OF(fields) && (i < REQUIRED_FIELDS || block.at < block.end); i++)
		take_field(&block, &fields[i], &process);
	if (process.profile.command)
		hl_mask_command(process.profile.command);
	HL_PUSH(run->processes, process);
	return !block.failed && hl_process_path(&process) &&
	       (process.packed_profile.size != 0) == (process.profile.path && !process.bad_profile);
}

bool hl_pack_index_decode(const struct hl_bytes *index, struct hl_pack *pack, struct hl_extent parts,
                          struct hl_run *run)
{
	struct hl_scanner scanner = hl_scanner_of(index), head = hl_scanner_block(&scanner);
	uint64_t names_size = hl_scanner_number(&head, parts.size);

	run->is_selection = hl_scanner_number(&head, 1);
	take_diagnostics(&head, &run->diagnostics);
	for (size_t left = hl_scanner_count(&scanner, HL_PACK_PROCESS_LIMIT); left && !scanner.failed; left--)
		scanner.failed = !take_process(hl_scanner_block(&scanner), pack, &parts, run);
	pack->names = parts;
	return !head.failed && !scanner.failed && run->processes.count && parts.size == names_size;
}
