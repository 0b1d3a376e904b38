/* dumps.h: takes the dumps from their table. Read that before the moments. */
#ifndef HL_READ_DUMPS_H
#define HL_READ_DUMPS_H

#include "report/model/dumps.h"
#include "report/read/chunks.h"

int hl_dumps_take(const struct hl_chunk_file *file, const struct hl_table *table,
                  const struct hl_table *strings, struct hl_dumps *dumps);

#endif
