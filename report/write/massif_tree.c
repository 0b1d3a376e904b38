#include "report/write/massif_tree.h"

#include "report/util/escape.h"
#include "report/util/figures.h"
#include "report/util/path.h"
#include "report/write/labels.h"

#include <inttypes.h>
#include <sys/param.h>

enum { DEEPEST_INDENT = 200 };

/* A node that is still to be written. Its holders are at the frames of its children, or at 0. */
struct branch {
	struct hl_holder *holders;
	size_t count;
	int64_t bytes;
	uint32_t frame, depth;
	size_t small_places; /* if not 0, it stands for that many */
};

struct writer {
	FILE *out;
	struct hl_fold *past_startup;
	const struct hl_report_options *options;
	double least_bytes;
	HL_ARRAY(struct branch) waiting; /* the next one last; stacks are too deep for recursion */
};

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

static uint32_t frame_of(const struct hl_stacks *stacks, const struct hl_holder *holder)
{
	return holder->node ? hl_stacks_node(stacks, holder->node)->frame : 0;
}

static int by_frame(const void *left, const void *right, void *stacks)
{
	return HL_COMPARE(frame_of(stacks, left), frame_of(stacks, right));
}

static int smallest_first(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return a->bytes != b->bytes ? HL_COMPARE(a->bytes, b->bytes) : HL_COMPARE(b->frame, a->frame);
}

static void step_outwards(const struct writer *writer, struct hl_holder *holder)
{
	uint32_t caller = hl_stacks_node(writer->past_startup->stacks, holder->node)->parent;
	bool leaves_main = hl_fold_stack(writer->past_startup, holder->node) &&
	                   !hl_fold_stack(writer->past_startup, caller);

	holder->node = leaves_main ? 0 : caller;
}

/* Returns their number. */
static size_t add_children(struct writer *writer, const struct branch *parent)
{
	const struct hl_stacks *stacks = writer->past_startup->stacks;
	struct hl_holder *next = parent->holders, *end = next + parent->count;
	struct branch small = { .depth = parent->depth + 1 };
	size_t first = writer->waiting.count;

	qsort_r(next, parent->count, sizeof *next, by_frame, (void *)stacks);
	while (next < end) {
		struct branch child = { next, .frame = frame_of(stacks, next), .depth = parent->depth + 1 };
		for (; next < end && frame_of(stacks, next) == child.frame; next++, child.count++) {
			child.bytes = hl_sum(child.bytes, next->bytes);
			if (child.frame)
				step_outwards(writer, next);
		}
		if (child.frame && (double)child.bytes >= writer->least_bytes) {
			HL_PUSH(writer->waiting, child);
		} else if (child.frame) {
			small.bytes = hl_sum(small.bytes, child.bytes);
			small.small_places++;
		}
	}
	if (small.small_places)
		HL_PUSH(writer->waiting, small);
	if (writer->waiting.count > first)
		hl_sort(writer->waiting.items + first, writer->waiting.count - first, sizeof small,
		        smallest_first);
	return writer->waiting.count - first;
}

static char *label_of(const struct writer *writer, const struct branch *branch)
{
	if (branch->small_places)
		return hl_format("in %zu place%s below massif's threshold (%.2f%%)", branch->small_places,
		                 branch->small_places == 1 ? "," : "s, all",
		                 writer->options->massif_threshold);
	if (!branch->frame)
		return hl_copy("(heap allocation functions) malloc/new/new[], --alloc-fns, etc.");

	const struct hl_frame *frame = hl_stacks_frame(writer->past_startup->stacks, branch->frame);
	char *name = hl_function_name(frame, writer->options->text.shorten_templates);
	char *label = hl_format("0x%" PRIX64 ": %s", frame->address, name);
	if (frame->file && frame->line)
		hl_append(&label, " (%s:%u)", hl_path_name(frame->file), frame->line);
	else if (frame->file || frame->module)
		hl_append(&label, " (in %s)", frame->file ? frame->file : frame->module);
	free(name);
	return label;
}

void hl_massif_write_tree(FILE *out, struct hl_fold *past_startup, const struct hl_report_options *options,
                          struct hl_holder *holders, size_t count)
{
	struct writer writer = { out, past_startup, .options = options };
	struct branch root = { holders, .count = count };

	for (size_t i = 0; i < count; i++)
		root.bytes = hl_sum(root.bytes, holders[i].bytes);
	writer.least_bytes = (double)root.bytes * options->massif_threshold / 100;
	HL_PUSH(writer.waiting, root);
	while (writer.waiting.count) {
		struct branch branch = writer.waiting.items[--writer.waiting.count];
		size_t children = branch.count ? add_children(&writer, &branch) : 0;
		char *label = label_of(&writer, &branch);
		fprintf(out, "%*sn%zu: %" PRId64 " ", (int)MIN(branch.depth, DEEPEST_INDENT), "", children,
		        branch.bytes);
		hl_massif_end_line(out, label);
		free(label);
	}
	free(writer.waiting.items);
}
