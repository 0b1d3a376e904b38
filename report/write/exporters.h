/* exporters.h: the output formats. Each gives an option that takes a file. A new one is a file and a row. */
#ifndef HL_WRITE_EXPORTERS_H
#define HL_WRITE_EXPORTERS_H

#include "report/formats/export.h"

enum hl_need {
	HL_NEEDS_RUN = 1 << 0,     /* it holds all processes, so it gets the report and not one view */
	HL_NEEDS_SITES = 1 << 1,   /* its figures come from sites, so sampling makes them estimates */
	HL_NEEDS_STACKS = 1 << 2,  /* it holds the stacks of the heap, and nothing else */
	HL_NEEDS_THREADS = 1 << 3, /* the profile's threading, with the threads aggregated */
	HL_NEEDS_TRACE = 1 << 4,
	HL_NEEDS_HISTORY = 1 << 5,
	HL_TAKES_LAYOUT = 1 << 6,   /* --indent and --stack-tree */
	HL_TAKES_COST = 1 << 7,     /* --flamegraph-cost-type; the default is what is held */
	HL_PREFERS_CALLS = 1 << 8,  /* the default for that option is the calls */
	HL_TAKES_MASSIF = 1 << 9,   /* --massif-threshold and --massif-detailed-freq */
	HL_TAKES_SOURCES = 1 << 10, /* --no-source */
};

#define HL_EXPORTERS(X) /* name, option, letter, help, kind, checker, needs */ \
	X(html, "html", 0, "Everything, as one web page", NULL, NULL, \
	  HL_NEEDS_RUN | HL_NEEDS_THREADS | HL_NEEDS_HISTORY | HL_TAKES_COST | HL_TAKES_SOURCES) \
	X(json, "json", 0, "Every process and call stack, as JSON", NULL, NULL, \
	  HL_NEEDS_RUN | HL_NEEDS_THREADS | HL_TAKES_LAYOUT) \
	X(lua, "lua", 0, "The same as a Lua table", NULL, NULL, \
	  HL_NEEDS_RUN | HL_NEEDS_THREADS | HL_TAKES_LAYOUT) \
	X(csv, "csv", 0, "All records as one table, sorted by rank", NULL, NULL, HL_NEEDS_RUN) \
	X(flamegraph, "print-flamegraph", 'F', "Folded stacks, for flamegraph.pl", "the flame graph", NULL, \
	  HL_NEEDS_STACKS | HL_TAKES_COST | HL_PREFERS_CALLS) \
	X(svg, "svg", 0, "A flame graph", "the SVG", hl_check_svg, HL_NEEDS_STACKS | HL_TAKES_COST) \
	X(graph, "graph", 0, "The call graph: .dot, .svg, .png, .pdf and others", "the call graph", \
	  hl_check_graphviz, HL_NEEDS_STACKS | HL_TAKES_COST) \
	X(massif, "print-massif", 'M', "Snapshots, for ms_print", "the massif file", hl_check_massif, \
	  HL_NEEDS_STACKS | HL_NEEDS_HISTORY | HL_TAKES_MASSIF) \
	X(callgrind, "callgrind", 0, "For KCachegrind and callgrind_annotate", "the callgrind file", \
	  hl_check_suppressed, HL_NEEDS_STACKS) \
	X(pprof, "pprof", 0, "For go tool pprof", "the pprof file", NULL, \
	  HL_NEEDS_STACKS | HL_NEEDS_THREADS) \
	X(tag_graph, "tag-graph", 0, "The trees of threads and tags, as a graph", "the tag graph", \
	  hl_check_graphviz, HL_NEEDS_SITES | HL_NEEDS_THREADS) \
	X(mtag, "mtag", 0, "The same trees as malloc-tag's JSON", "the --mtag file", hl_check_mtag, \
	  HL_NEEDS_SITES | HL_NEEDS_THREADS) \
	X(histogram, "print-histogram", 'H', "The calls for each requested size", "the histogram", \
	  hl_check_histogram, 0) \
	X(trace, "trace", 0, "Every event of a run with trace:enabled, as CSV", "the trace", hl_check_trace, \
	  HL_NEEDS_THREADS | HL_NEEDS_TRACE) \
	X(pack, "pack", 0, "The whole run with its names, as one compressed file", NULL, hl_check_pack, \
	  HL_NEEDS_RUN)

struct hl_exporter {
	hl_writer *write;
	const char *kind;
	hl_writer *check; /* may be NULL */
	unsigned needs;
};

#define HL_AS_DECLARATION(name, ...) \
	hl_writer hl_write_##name; \
	extern const struct hl_exporter hl_##name##_exporter;
HL_EXPORTERS(HL_AS_DECLARATION)
/* The text report has no option, as it goes to standard output. */
HL_AS_DECLARATION(text, )
#undef HL_AS_DECLARATION

hl_writer hl_check_svg, hl_check_graphviz, hl_check_massif, hl_check_suppressed, hl_check_mtag,
	hl_check_histogram, hl_check_trace, hl_check_pack;

/* Call it for all files before any is written. It adds to report->remarks what the file will leave out. */
int hl_export_check(const struct hl_exporter *exporter, struct hl_report *report, const char *path,
                    struct hl_error *error);
int hl_export_write(const struct hl_exporter *exporter, struct hl_report *report, const char *path, FILE *out,
                    struct hl_error *error);

#endif
