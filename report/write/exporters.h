/* exporters.h: the output formats. Each gives an option that takes a file. A new one is a file and a row. */
#ifndef HL_WRITE_EXPORTERS_H
#define HL_WRITE_EXPORTERS_H

#include "report/analyse/view/report.h"

#include <stdio.h>

/* The caller checks the stream for errors. */
typedef void hl_writer(struct hl_report *report, FILE *out);
/* Runs before any file is written. It refuses what the format cannot hold, and may add remarks. */
typedef int hl_checker(struct hl_report *report, struct hl_error *error);

enum hl_need {
	HL_NEEDS_THREADS = 1 << 0, /* details->threading, with the threads aggregated */
	HL_NEEDS_TRACE = 1 << 1,
	HL_NEEDS_HISTORY = 1 << 2,
	HL_TAKES_LAYOUT = 1 << 3,  /* --indent and --stack-tree */
	HL_TAKES_COST = 1 << 4,    /* --flamegraph-cost-type */
	HL_TAKES_MASSIF = 1 << 5,  /* --massif-threshold and --massif-detailed-freq */
	HL_TAKES_SOURCES = 1 << 6, /* --no-source */
};

#define HL_EXPORTERS(X) /* name, option, letter, checker, needs, help */ \
	X(html, "html", 0, NULL, HL_NEEDS_THREADS | HL_NEEDS_HISTORY | HL_TAKES_COST | HL_TAKES_SOURCES, \
	  "Everything, as one web page") \
	X(json, "json", 0, NULL, HL_NEEDS_THREADS | HL_TAKES_LAYOUT, \
	  "Every process and call stack, as JSON") \
	X(lua, "lua", 0, NULL, HL_NEEDS_THREADS | HL_TAKES_LAYOUT, "The same as a Lua table") \
	X(csv, "csv", 0, NULL, 0, "All records as one table, sorted by rank") \
	X(flamegraph, "print-flamegraph", 'F', hl_check_flamegraph, HL_TAKES_COST, \
	  "Folded stacks, for flamegraph.pl") \
	X(svg, "svg", 0, hl_check_svg, HL_TAKES_COST, "A flame graph") \
	X(graph, "graph", 0, hl_check_graph, HL_TAKES_COST, \
	  "The call graph: .dot, .svg, .png, .pdf and others") \
	X(massif, "print-massif", 'M', hl_check_massif, HL_NEEDS_HISTORY | HL_TAKES_MASSIF, \
	  "Snapshots, for ms_print") \
	X(callgrind, "callgrind", 0, hl_check_callgrind, 0, "For KCachegrind and callgrind_annotate") \
	X(pprof, "pprof", 0, hl_check_pprof, HL_NEEDS_THREADS, "For go tool pprof") \
	X(tag_graph, "tag-graph", 0, hl_check_tag_graph, HL_NEEDS_THREADS, \
	  "The trees of threads and tags, as a graph") \
	X(mtag, "mtag", 0, hl_check_mtag, HL_NEEDS_THREADS, "The same trees as malloc-tag's JSON") \
	X(histogram, "print-histogram", 'H', hl_check_histogram, 0, "The calls for each requested size") \
	X(trace, "trace", 0, hl_check_trace, HL_NEEDS_THREADS | HL_NEEDS_TRACE, \
	  "Every event of a run with trace:enabled, as CSV") \
	X(pack, "pack", 0, hl_check_pack, 0, "The whole run with its names, as one compressed file")

#define HL_AS_DECLARATION(name, ...) hl_writer hl_write_##name;
HL_EXPORTERS(HL_AS_DECLARATION)
#undef HL_AS_DECLARATION

hl_checker hl_check_flamegraph, hl_check_svg, hl_check_graph, hl_check_massif, hl_check_callgrind,
	hl_check_pprof, hl_check_tag_graph, hl_check_mtag, hl_check_histogram, hl_check_trace, hl_check_pack;

/* The text ends with the verdicts. They are also written alone, where it is silenced. */
hl_writer hl_write_text, hl_write_verdicts;

#endif
