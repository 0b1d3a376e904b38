#include "report/model/names.h"

#include <inttypes.h>

void hl_name_book_init(struct hl_name_book *book)
{
	book->builds = HL_SET(const char *, struct hl_build_names);
	book->copies = HL_SET(struct hl_copy_key, struct hl_copy_notes);
}

void hl_name_book_free(struct hl_name_book *book)
{
	for (size_t id = 1; id <= book->builds.count; id++) {
		struct hl_build_names *build = hl_set_at(&book->builds, id);
		hl_set_clear(&build->names);
		free(build->lines.items);
	}
	hl_set_clear(&book->builds);
	hl_set_clear(&book->copies);
}

struct hl_build_names *hl_name_book_build(struct hl_name_book *book, const char *identity)
{
	struct hl_build_names *build = hl_set_entry(&book->builds, &identity);

	if (!build->names.entry_size)
		build->names = HL_SET(uint64_t, struct hl_name);
	return build;
}

const struct hl_name *hl_names_find(const struct hl_build_names *build, uint64_t address)
{
	uint32_t id = hl_set_find(&build->names, &address);

	return id ? hl_set_at(&build->names, id) : NULL;
}

enum { KNOWS_FUNCTION = 1, KNOWS_LINE = 2 };

static int knowledge(const struct hl_build_names *build, const struct hl_name *name)
{
	const struct hl_source_line *lines = hl_name_lines(build, name);

	return (lines[name->length - 1].function ? KNOWS_FUNCTION : 0) |
	       (lines->file && lines->line ? KNOWS_LINE : 0);
}

bool hl_name_is_full(const struct hl_build_names *build, const struct hl_name *name)
{
	return knowledge(build, name) == (KNOWS_FUNCTION | KNOWS_LINE);
}

static bool same_lines(const struct hl_source_line *a, const struct hl_source_line *b, size_t count)
{
	for (; count; count--, a++, b++)
		if (a->function != b->function || a->file != b->file || a->line != b->line)
			return false;
	return true;
}

static bool is_better(const struct hl_build_names *build, const struct hl_name *known,
                      const struct hl_build_names *from, const struct hl_name *offered, enum hl_name_tie tie)
{
	int gain = knowledge(from, offered) - knowledge(build, known);

	if (gain)
		return gain > 0;
	if (tie == HL_TIE_TO_KNOWN)
		return known->advised && offered->length > known->length;
	if (known->length != offered->length)
		return tie == HL_TIE_TO_OFFERED || offered->length > known->length;
	return known->advised != offered->advised ||
	       !same_lines(hl_name_lines(build, known), hl_name_lines(from, offered), known->length);
}

void hl_names_offer(struct hl_build_names *build, const struct hl_build_names *from,
                    const struct hl_name *name, enum hl_name_tie tie)
{
	struct hl_name *known = hl_set_entry(&build->names, &name->address);

	if (known->length && !is_better(build, known, from, name, tie))
		return;
	*known = *name;
	known->start = build->lines.count;
	for (size_t i = 0; i < name->length; i++)
		HL_PUSH(build->lines, hl_name_lines(from, name)[i]);
	build->changed = true;
}

void hl_names_merge(struct hl_build_names *build, const struct hl_build_names *from, enum hl_name_tie tie)
{
	for (size_t id = 1; id <= from->names.count; id++)
		hl_names_offer(build, from, hl_set_at(&from->names, id), tie);
	if (!build->advice)
		build->advice = from->advice;
	if (!build->suppressions)
		build->suppressions = from->suppressions;
}

const char *hl_module_identity(const struct hl_module *module, struct hl_strings *strings)
{
	/* The prefixes keep a forged build ID from passing for the other kind. */
	char *text = *module->build_id ? hl_format("id %s", module->build_id)
	                               : hl_format("file %" PRIu64 " %" PRIu64 " %s", module->file_size,
	                                           module->file_mtime_ns, module->path);
	const char *identity = hl_intern(strings, text);

	free(text);
	return identity;
}
