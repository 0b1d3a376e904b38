#include "report/write/export/massif_tree.h"

#include "report/util/escape.h"
#include "report/util/figures.h"
#include "report/util/path.h"
#include "report/write/labels.h"

#include <inttypes.h>
#include <sys/param.h>

enum { DEEPEST_INDENT = 200 };

/* A node that is still to be written. Its holders are at the frames of its children, or at 0. */
struct massif_branch {
	struct hl_holder *holders;
	size_t count;
	int64_t bytes;
	uint32_t label, depth;
	size_t small_places; /* if not 0, it stands for that many */
};

/* The next one is last. Stacks are too deep for recursion. */
struct waiting {
	struct massif_branch *items;
	size_t count, capacity;
};

struct label {
	const char *text;
	uint64_t address; /* of the first frame that had it */
};

struct hl_massif_trees hl_massif_trees_new(const struct hl_report_options *options,
                                           const struct hl_stacks *stacks)
{
	return (struct hl_massif_trees){ options, stacks, hl_callers_new(stacks),
		                         .labels = HL_SET(const char *, struct label),
		                         .label_ids = hl_alloc(stacks->frames.count + 1, sizeof(uint32_t)) };
}

void hl_massif_trees_free(struct hl_massif_trees *trees)
{
	hl_callers_free(&trees->callers);
	hl_strings_free(&trees->texts);
	hl_set_clear(&trees->labels);
	free(trees->label_ids);
}

void hl_massif_end_line(FILE *out, const char *text)
{
	char *printable = hl_escape_unprintable(text, SIZE_MAX);

	for (const char *at = printable; *at; at++) {
		if (*at == '#')
			fputs("♯", out);
		else
			putc_unlocked(*at, out);
	}
	fputc('\n', out);
	free(printable);
}

static uint32_t label_of(struct hl_massif_trees *trees, uint32_t node)
{
	const struct hl_frame *frame = hl_stacks_innermost(trees->stacks, node);
	uint32_t *id = &trees->label_ids[hl_stacks_node(trees->stacks, node)->frame];

	if (*id)
		return *id;
	char *text = hl_function_name(frame, trees->options->text.shorten_templates);
	if (frame->file && frame->line)
		hl_append(&text, " (%s:%u)", hl_path_source_name(frame->file), frame->line);
	else if (frame->file || frame->module)
		hl_append(&text, " (in %s)", frame->file ? frame->file : frame->module);
	const char *kept = hl_intern(&trees->texts, text);
	size_t known = trees->labels.count;
	*id = hl_set_add(&trees->labels, &kept);
	if (*id > known)
		((struct label *)hl_set_at(&trees->labels, *id))->address = frame->address;
	free(text);
	return *id;
}

/* Notes the label of the holder's frame, and moves it to the caller. */
static void step_outwards(struct hl_massif_trees *trees, struct hl_holder *holder)
{
	holder->label = holder->node ? label_of(trees, holder->node) : 0;
	if (holder->node)
		holder->node = hl_callers_next(&trees->callers, holder->node);
}

static int by_label(const void *left, const void *right)
{
	const struct hl_holder *a = left, *b = right;

	return HL_COMPARE(a->label, b->label);
}

static int smallest_first(const void *left, const void *right)
{
	const struct massif_branch *a = left, *b = right;

	return a->bytes != b->bytes ? HL_COMPARE(a->bytes, b->bytes) : HL_COMPARE(b->label, a->label);
}

/* Returns their number. */
static size_t add_children(struct hl_massif_trees *trees, const struct massif_branch *parent,
                           double least_bytes, struct waiting *waiting)
{
	struct hl_holder *next = parent->holders, *end = next + parent->count;
	struct massif_branch small = { .depth = parent->depth + 1 };
	size_t first = waiting->count;

	for (size_t i = 0; i < parent->count; i++)
		step_outwards(trees, &next[i]);
	hl_sort(next, parent->count, sizeof *next, by_label);
	while (next < end) {
		struct massif_branch child = { next, .label = next->label, .depth = parent->depth + 1 };
		for (; next < end && next->label == child.label; next++, child.count++)
			child.bytes = hl_sum(child.bytes, next->bytes);
		if (child.label && (double)child.bytes >= least_bytes) {
			HL_PUSH(*waiting, child);
		} else if (child.label) {
			small.bytes = hl_sum(small.bytes, child.bytes);
			small.small_places++;
		}
	}
	if (small.small_places)
		HL_PUSH(*waiting, small);
	hl_sort(waiting->items + first, waiting->count - first, sizeof small, smallest_first);
	return waiting->count - first;
}

static void write_branch(FILE *out, const struct hl_massif_trees *trees, const struct massif_branch *branch,
                         size_t children)
{
	const struct label *label = branch->label ? hl_set_at(&trees->labels, branch->label) : NULL;

	fprintf(out, "%*sn%zu: %" PRId64 " ", (int)MIN(branch->depth, DEEPEST_INDENT), "", children,
	        branch->bytes);
	if (label) {
		fprintf(out, "0x%" PRIX64 ": ", label->address);
		hl_massif_end_line(out, label->text);
	} else if (branch->small_places) {
		fprintf(out, "in %zu place%s below massif's threshold (%.2f%%)\n", branch->small_places,
		        branch->small_places == 1 ? "," : "s, all", trees->options->massif_threshold);
	} else {
		fputs("(heap allocation functions) malloc/new/new[], --alloc-fns, etc.\n", out);
	}
}

void hl_massif_write_tree(FILE *out, struct hl_massif_trees *trees, struct hl_holder *holders, size_t count)
{
	struct massif_branch root = { holders, .count = count };
	struct waiting waiting = { 0 };

	for (size_t i = 0; i < count; i++)
		root.bytes = hl_sum(root.bytes, holders[i].bytes);
	double least_bytes = (double)root.bytes * trees->options->massif_threshold / 100;
	HL_PUSH(waiting, root);
	while (waiting.count) {
		struct massif_branch branch = waiting.items[--waiting.count];
		write_branch(out, trees, &branch,
		             branch.count ? add_children(trees, &branch, least_bytes, &waiting) : 0);
	}
	free(waiting.items);
}
