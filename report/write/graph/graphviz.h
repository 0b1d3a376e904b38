/* graphviz.h: a graph's file is DOT text, or a picture that Graphviz's dot lays out, by the name's extension.
 * hl_check_graphviz refuses an unknown extension, and a picture if there is no dot. */
#ifndef HL_WRITE_GRAPH_GRAPHVIZ_H
#define HL_WRITE_GRAPH_GRAPHVIZ_H

#include "report/write/exporters.h"

/* Whether the name is that of a picture, but not of a plain SVG. */
bool hl_graphviz_names_other_picture(const char *path);
/* For a format's writer. `write_dot` writes the text. */
int hl_graphviz_write(const struct hl_export *file, void (*write_dot)(const struct hl_export *file));

#endif
