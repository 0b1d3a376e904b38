/* Folded stacks, as heaptrack_print writes them: "main (app.c);load (db.c); 42". */
#include "report/write/exporters.h"

#include "report/analyse/view/settings.h"
#include "report/util/progress.h"
#include "report/write/call_tree.h"

#include <inttypes.h>

static void put_label(FILE *out, const char *text)
{
	for (; *text; text++)
		putc_unlocked(*text == ';' ? ':' : *text, out);
	putc_unlocked(';', out);
}

int hl_write_flamegraph(const struct hl_export *file)
{
	struct hl_call_tree tree =
		hl_call_tree_new(file->view, file->cost, file->options->text.shorten_templates);
	HL_ARRAY(const char *) labels = { 0 };

	for (size_t id = 1; id <= tree.calls.count; id++) {
		if (!hl_call_at(&tree, id)->cost)
			continue;
		for (size_t at = id; at; at = hl_call_at(&tree, at)->key.parent)
			HL_PUSH(labels, hl_call_label(&tree, at)->text);
		while (labels.count)
			put_label(file->out, labels.items[--labels.count]);
		fprintf(file->out, " %" PRId64 "\n", hl_call_at(&tree, id)->cost);
		hl_progress("Writing stacks", id, tree.calls.count);
	}
	free(labels.items);
	hl_call_tree_free(&tree);
	return 0;
}
