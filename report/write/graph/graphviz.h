/* graphviz.h: a graph's file is DOT text, or a picture that Graphviz's dot lays out, by the name's extension.
 * hl_check_graphviz refuses an unknown extension, and a picture if there is no dot. */
#ifndef HL_WRITE_GRAPH_GRAPHVIZ_H
#define HL_WRITE_GRAPH_GRAPHVIZ_H

#include "report/write/exporters.h"

/* Whether the name is that of a picture, but not of a plain SVG. */
bool hl_graphviz_names_other_picture(const char *path);
/* Writes the file, with `write_dot` for the DOT text. */
int hl_graphviz_write(const struct hl_export *file, void (*write_dot)(const struct hl_export *file));

/* dot.c: these write text for the inside of a quoted label or tooltip, so that dot draws exactly that text.
 */
void hl_dot_put(FILE *out, const char *text);
void hl_dot_put_tooltip(FILE *out, const char *text);
/* Ends the graph with its label, in which each of `lines` is wrapped and flush left. Frees `lines`. */
void hl_dot_end(FILE *out, struct hl_string_list *lines);
/* A comma and an attribute: red or blue, and stronger as `share` goes from 0 to 1. */
void hl_dot_put_colour(FILE *out, const char *key, double share, bool is_blue, bool is_fill);

#endif
