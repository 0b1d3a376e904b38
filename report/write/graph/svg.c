/* A flame graph. It hangs from the top, so that a few deep stacks do not push the rest off the screen. In a
 * difference, a box is as wide as all the changes within it, whichever way they go. */
#include "report/write/exporters.h"

#include "common/sys/strbuf.h"
#include "report/util/escape.h"
#include "report/write/call_tree.h"
#include "report/write/words.h"

#include <string.h>
#include <sys/param.h>

enum { MARGIN = 12, WIDTH = 1176, ROW = 18, HEAD = 50, NOTE_ROW = 16 }; /* in pixels */
enum { NOTE_LETTERS = 160, TITLE_LETTERS = 140 };
/* The widths of a letter and of the narrowest box. svg.js repeats MARGIN, WIDTH and LETTER. */
#define LETTER 7.25
#define NARROWEST 0.1

static const unsigned char script[] = {
#include "report/write/graph/svg.js.inc"
};

static const struct colour {
	const char *meaning;
	int red, green, blue;
} colours[] = {
	[HL_CODE_OWN] = { "native", 246, 176, 96 },     [HL_CODE_PYTHON] = { "Python", 138, 208, 178 },
	[HL_CODE_RUNTIME] = { "runtime", 176, 196, 222 }, [HL_CODE_UNKNOWN] = { "no name", 205, 205, 205 },
}, changes[] = { { "more", 240, 140, 125 }, { "less", 130, 180, 235 }, { "both ways", 222, 222, 222 } };

/* By the id of its call. Box 0 is the whole. */
struct box {
	int64_t cost;
	double width, start,
		used; /* in units of cost; `used` is the part of the width that children have taken */
	uint32_t depth;
};

struct flame_drawing {
	FILE *out;
	const struct hl_view *view;
	enum hl_cost cost;
	struct hl_call_tree tree;
	struct box *boxes;
	HL_ARRAY(uint32_t) shown;
	uint32_t rows, top;
	unsigned kinds; /* a bit for each hl_code_kind that is shown */
	bool is_pruned;
};

/* Escapes the text for XML, and cuts it to `letters` characters. */
static void put_text(FILE *out, const char *raw, size_t letters)
{
	char *text = hl_escape_unprintable(raw, SIZE_MAX);
	size_t count = 0;

	for (const char *at = text; *at; at++)
		count += (*at & 0xc0) != 0x80;
	size_t left = count <= letters ? count : letters - 1;
	for (const char *at = text; *at; at++) {
		if ((*at & 0xc0) != 0x80 && !left--) {
			fputs("…", out);
			break;
		}
		if (strchr("<>&\"", *at))
			fprintf(out, "&#%d;", *at);
		else
			putc_unlocked(*at, out);
	}
	free(text);
}

static uint32_t parent_of(const struct flame_drawing *drawing, uint32_t id)
{
	return hl_call_at(&drawing->tree, id)->key.parent;
}

static void measure(struct flame_drawing *drawing)
{
	struct box *boxes = drawing->boxes = hl_alloc(drawing->tree.calls.count + 1, sizeof *boxes);

	for (uint32_t id = (uint32_t)drawing->tree.calls.count; id; id--) {
		int64_t own = hl_call_at(&drawing->tree, id)->cost;
		struct box *box = &boxes[id], *parent = &boxes[parent_of(drawing, id)];
		box->cost = hl_sum(box->cost, own);
		box->width += (double)llabs(own);
		parent->cost = hl_sum(parent->cost, box->cost);
		parent->width += box->width;
	}
}

static int by_parent_and_name(const void *left, const void *right, void *context)
{
	const struct flame_drawing *drawing = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	if (parent_of(drawing, a) != parent_of(drawing, b))
		return HL_COMPARE(parent_of(drawing, a), parent_of(drawing, b));
	return strcmp(hl_call_label(&drawing->tree, a)->text, hl_call_label(&drawing->tree, b)->text);
}

static int in_preorder(const void *left, const void *right, void *context)
{
	const struct box *boxes = context, *a = &boxes[*(const uint32_t *)left],
			 *b = &boxes[*(const uint32_t *)right];

	return a->start != b->start ? HL_COMPARE(a->start, b->start) : HL_COMPARE(a->depth, b->depth);
}

static void lay_out(struct flame_drawing *drawing)
{
	struct box *boxes = drawing->boxes;

	for (uint32_t id = 1; id <= drawing->tree.calls.count; id++) {
		if (boxes[id].width > 0 && boxes[id].width * WIDTH >= NARROWEST * boxes->width)
			HL_PUSH(drawing->shown, id);
		else
			drawing->is_pruned |= boxes[id].width > 0;
	}
	drawing->rows = 1;
	if (!drawing->shown.count)
		return;
	qsort_r(drawing->shown.items, drawing->shown.count, sizeof(uint32_t), by_parent_and_name, drawing);
	for (size_t i = 0; i < drawing->shown.count; i++) {
		uint32_t id = drawing->shown.items[i];
		struct box *box = &boxes[id], *parent = &boxes[parent_of(drawing, id)];
		box->start = parent->start + parent->used;
		box->depth = parent->depth + 1;
		parent->used += box->width;
		drawing->rows = MAX(drawing->rows, box->depth + 1);
		drawing->kinds |= 1U << hl_call_label(&drawing->tree, id)->kind;
	}
	qsort_r(drawing->shown.items, drawing->shown.count, sizeof(uint32_t), in_preorder, boxes);
}

static struct colour colour_of(const struct flame_drawing *drawing, uint32_t id, const char *name)
{
	const struct box *box = &drawing->boxes[id];

	if (drawing->view->comparison) {
		struct colour way = changes[box->cost < 0], none = changes[HL_COUNT_OF(changes) - 1];
		double part = box->width > 0 ? (double)llabs(box->cost) / box->width : 0;
		return (struct colour){ NULL, none.red + (int)(part * (way.red - none.red)),
			                none.green + (int)(part * (way.green - none.green)),
			                none.blue + (int)(part * (way.blue - none.blue)) };
	}
	/* The shade comes from the name: neighbours differ, and a function looks the same everywhere. */
	struct colour base = colours[id ? hl_call_label(&drawing->tree, id)->kind : HL_CODE_UNKNOWN];
	int lighter = (int)(hl_hash_string(0, name) % 30);
	return (struct colour){ NULL, base.red + (255 - base.red) * lighter / 100,
		                base.green + (255 - base.green) * lighter / 100,
		                base.blue + (255 - base.blue) * lighter / 100 };
}

static void write_box(const struct flame_drawing *drawing, uint32_t id)
{
	const struct box *box = &drawing->boxes[id], *whole = drawing->boxes;
	const char *name = id ? hl_call_label(&drawing->tree, id)->text : "all";
	double start = id ? box->start / whole->width : 0, width = id ? box->width / whole->width : 1;
	double x = MARGIN + start * WIDTH, letters = (width * WIDTH - 6) / LETTER;
	uint32_t y = drawing->top + box->depth * ROW;
	struct colour colour = colour_of(drawing, id, name);
	FILE *out = drawing->out;

	fprintf(out, "<g class=\"box\" data-start=\"%.9f\" data-width=\"%.9f\" data-name=\"", start, width);
	put_text(out, name, SIZE_MAX);
	fprintf(out, "\"><title>%s", hl_view_format(drawing->view, drawing->cost, box->cost).text);
	if (!drawing->view->comparison && whole->cost > 0)
		fprintf(out, ", %s", hl_share(box->cost, whole->cost).text);
	fputs(": ", out);
	put_text(out, name, SIZE_MAX);
	fprintf(out,
	        "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" "
	        "fill=\"#%02x%02x%02x\"/>"
	        "<text x=\"%.2f\" y=\"%u\">",
	        x, y, width * WIDTH, ROW - 1, colour.red, colour.green, colour.blue, x + 3, y + ROW - 5);
	if (letters >= 3)
		put_text(out, name, (size_t)letters);
	fputs("</text></g>\n", out);
}

static void write_legend(const struct flame_drawing *drawing)
{
	bool is_change = drawing->view->comparison;
	int x = MARGIN + WIDTH - 110;

	for (size_t i = is_change ? HL_COUNT_OF(changes) : HL_COUNT_OF(colours); i--;) {
		const struct colour *colour = is_change ? &changes[i] : &colours[i];
		if (!is_change && !(drawing->kinds & 1U << i))
			continue;
		x -= 34 + (int)(LETTER * (double)strlen(colour->meaning));
		fprintf(drawing->out,
		        "<rect x=\"%d\" y=\"17\" width=\"12\" height=\"12\" rx=\"2\" fill=\"#%02x%02x%02x\"/>"
		        "<text class=\"note\" x=\"%d\" y=\"27\">%s</text>\n",
		        x, colour->red, colour->green, colour->blue, x + 17, colour->meaning);
	}
}

static void write_head(const struct flame_drawing *drawing, size_t height)
{
	char *heading = hl_words_heading(drawing->view, drawing->cost);
	FILE *out = drawing->out;

	fprintf(out,
	        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d "
	        "%zu\">\n"
	        "<style>\n"
	        "text { font: 12px 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #1a1a1a }\n"
	        "#heading { font: bold 18px 'DejaVu Sans', Helvetica, Arial, sans-serif }\n"
	        ".note { fill: #555 }\n"
	        ".box, #search { cursor: pointer }\n"
	        ".box rect { stroke: #fff; stroke-width: 0.4 }\n"
	        ".box:hover rect { stroke: #1a1a1a; stroke-width: 1 }\n"
	        ".found rect { fill: #e9a0f0 }\n"
	        "#search { fill: #0b57d0; text-anchor: end }\n"
	        "</style>\n"
	        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
	        "<text id=\"search\" x=\"%d\" y=\"27\"></text>\n"
	        "<text id=\"heading\" x=\"%d\" y=\"29\">",
	        WIDTH + 2 * MARGIN, height, WIDTH + 2 * MARGIN, height, MARGIN + WIDTH, MARGIN);
	put_text(out, heading, TITLE_LETTERS);
	fprintf(out, "</text>\n<text class=\"note\" x=\"%d\" y=\"%d\">", MARGIN, HEAD);
	put_text(out, drawing->view->scope == HL_OF_SUM ? "" : drawing->view->labels.title, NOTE_LETTERS);
	fputs("</text>\n", out);
	write_legend(drawing);
	free(heading);
}

int hl_write_svg(const struct hl_export *file)
{
	struct flame_drawing drawing = { file->out, file->view, .cost = file->cost };
	struct hl_string_list caveats = { 0 };

	drawing.tree = hl_call_tree_new(file->view, drawing.cost, file->options->text.shorten_templates);
	measure(&drawing);
	lay_out(&drawing);
	hl_words_caveats(file->view, file->options, &caveats);
	if (drawing.is_pruned)
		hl_string_list_add(&caveats, "Boxes narrower than a tenth of a pixel are left out. Their "
		                             "callers include them.");

	uint32_t y = HEAD;
	drawing.top = HEAD + (uint32_t)(caveats.count + 2) * NOTE_ROW;
	write_head(&drawing, drawing.top + (size_t)drawing.rows * ROW + MARGIN);
	for (size_t i = 0; i < caveats.count; i++) {
		fprintf(file->out, "<text class=\"note\" x=\"%d\" y=\"%u\"><title>", MARGIN, y += NOTE_ROW);
		put_text(file->out, caveats.items[i], SIZE_MAX);
		fputs("</title>", file->out);
		put_text(file->out, caveats.items[i], NOTE_LETTERS);
		fputs("</text>\n", file->out);
	}
	fprintf(file->out, "<text id=\"status\" x=\"%d\" y=\"%u\"></text>\n", MARGIN, drawing.top - 8);
	write_box(&drawing, 0);
	for (size_t i = 0; i < drawing.shown.count; i++)
		write_box(&drawing, drawing.shown.items[i]);
	fprintf(file->out, "<script><![CDATA[\n%.*s]]></script>\n</svg>\n", (int)sizeof script,
	        (const char *)script);
	hl_string_list_free(&caveats);
	free(drawing.shown.items);
	free(drawing.boxes);
	hl_call_tree_free(&drawing.tree);
	return 0;
}
