/* dumps.h: reads the dumps of a profile. */
#ifndef HL_FORMATS_HLPROF_DUMPS_H
#define HL_FORMATS_HLPROF_DUMPS_H

#include "report/formats/hlprof/chunks.h"
#include "report/model/profile/data.h"

/* A profile has one of these at most. */
struct hl_dump_tables {
	struct hl_table numbered, slots;
};

/* Call before reading the moments. Free the tables after a failure too. */
int hl_dumps_read(struct hl_chunk_file *file, struct hl_dump_tables *tables);
void hl_dump_tables_free(struct hl_dump_tables *tables);

int hl_dumps_take(const struct hl_chunk_file *file, const struct hl_dump_tables *tables,
                  const struct hl_table *strings, struct hl_dumps *dumps);

#endif
