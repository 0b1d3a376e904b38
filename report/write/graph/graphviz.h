/* graphviz.h: a graph's file is DOT text, or a picture that Graphviz's dot lays out, by the name's extension.
 * hl_check_graphviz refuses an unknown extension, and a picture if there is no dot. */
#ifndef HL_WRITE_GRAPH_GRAPHVIZ_H
#define HL_WRITE_GRAPH_GRAPHVIZ_H

#include "report/write/exporters.h"

/* Writes the file, with `write_dot` for the DOT text. */
int hl_graphviz_write(const struct hl_export *file, void (*write_dot)(const struct hl_export *file));

/* dot.c: these write text for the inside of a quoted label or tooltip, so that dot draws exactly that
 * text. */
void hl_dot_put(FILE *out, const char *text);
void hl_dot_put_tooltip(FILE *out, const char *text);
/* Ends the graph with its label, in which each of `lines` is wrapped and flush left. Frees `lines`. */
void hl_dot_end(FILE *out, struct hl_string_list *lines);
/* From 0 to 1, whatever the sign of the cost. */
double hl_dot_share(int64_t whole, int64_t cost);
/* These end a list of attributes with colours that show the costs' shares. A node is filled by `self`. */
void hl_dot_end_edge(FILE *out, int64_t whole, int64_t cost);
void hl_dot_end_node(FILE *out, int64_t whole, int64_t self, int64_t total);

#endif
