/* exporters.h: the output formats. Each gives an option that takes a file. A new one is a file and a row. */
#ifndef HL_WRITE_EXPORTERS_H
#define HL_WRITE_EXPORTERS_H

#include "report/analyse/report.h"

#include <stdio.h>

/* The caller checks the stream for errors. */
typedef void hl_writer(struct hl_report *report, FILE *out);
/* Runs before any file is written. It refuses what the format cannot hold, and may add remarks. */
typedef int hl_checker(struct hl_report *report, struct hl_error *error);

#define HL_EXPORTERS(X) /* name, option, letter, checker, help */ \
	X(json, "json", 0, NULL, "Every process and call stack, as JSON") \
	X(csv, "csv", 0, NULL, "All records as one table, sorted by rank") \
	X(flamegraph, "print-flamegraph", 'F', hl_check_flamegraph, "Folded stacks, for flamegraph.pl") \
	X(histogram, "print-histogram", 'H', hl_check_histogram, "The calls for each requested size") \
	X(trace, "trace", 0, hl_check_trace, "Every event of a run with trace:enabled, as CSV") \
	X(pack, "pack", 0, NULL, "The whole run with its names, as one compressed file")

#define HL_AS_DECLARATION(name, ...) hl_writer hl_write_##name;
HL_EXPORTERS(HL_AS_DECLARATION)
#undef HL_AS_DECLARATION

hl_checker hl_check_flamegraph, hl_check_histogram, hl_check_trace;

/* The text ends with the verdicts. They are also written alone, where it is silenced. */
hl_writer hl_write_text, hl_write_verdicts;

#endif
