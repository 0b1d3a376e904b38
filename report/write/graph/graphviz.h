/* graphviz.h: a graph's file is DOT text, or a picture that Graphviz's dot lays out, by the name's extension.
 */
#ifndef HL_WRITE_GRAPH_GRAPHVIZ_H
#define HL_WRITE_GRAPH_GRAPHVIZ_H

#include "report/write/exporters.h"

/* For a checker. Refuses an extension that it does not know, and a picture if there is no dot. */
int hl_graphviz_check(const struct hl_report *report, struct hl_error *error);

/* Whether the name is that of a picture, but not of a plain SVG. */
bool hl_graphviz_names_other_picture(const char *path);

/* For a writer. `write_dot` writes the text. */
void hl_graphviz_write(struct hl_report *report, FILE *out, hl_writer *write_dot);

#endif
