/* dot.h: the labels and colours of a graph, in the DOT language. */
#ifndef HL_WRITE_GRAPH_DOT_H
#define HL_WRITE_GRAPH_DOT_H

#include "report/util/error.h"

#include <stdio.h>

/* Writes text for the inside of a quoted label, so that dot draws just that. */
void hl_dot_put(FILE *out, const char *text);
/* The same for a tooltip. */
void hl_dot_put_tooltip(FILE *out, const char *text);
/* The graph's label: remarks from anywhere, as lines that are flush left. */
void hl_dot_put_title(FILE *out, const struct hl_string_list *notes);
/* An attribute, after a comma: red by `share`, from 0 to 1, or blue. */
void hl_dot_put_colour(FILE *out, const char *key, double share, bool is_blue, bool is_fill);

#endif
