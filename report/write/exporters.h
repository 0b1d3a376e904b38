/* exporters.h: the output formats. Each gives the option --NAME FILE. A new one is a file and a row. */
#ifndef HL_WRITE_EXPORTERS_H
#define HL_WRITE_EXPORTERS_H

#include "report/analyse/report.h"

#include <stdio.h>

/* The caller checks the stream for errors. */
typedef void hl_writer(struct hl_report *report, FILE *out);

#define HL_EXPORTERS(X) /* name, help */ \
	X(json, "Write every process and call stack as JSON") \
	X(csv, "Write all records as one table, sorted by rank") \
	X(pack, "Write the whole run, with its names, as one compressed file")

#define HL_AS_DECLARATION(name, help) hl_writer hl_write_##name;
HL_EXPORTERS(HL_AS_DECLARATION)
#undef HL_AS_DECLARATION

hl_writer hl_write_text;

#endif
