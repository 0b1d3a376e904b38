/* attribute.h: what a record has in its extended attributes. Without them, these change nothing. */
#ifndef HL_FORMATS_RECORD_ATTRIBUTE_H
#define HL_FORMATS_RECORD_ATTRIBUTE_H

#include "report/model/process.h"

/* The last record, which a full disk may have kept out of the file. */
void hl_attribute_take_record(const char *path, struct hl_record *record);

/* For a process that has its record and no profile. See common/format/record_extras.h. */
void hl_attribute_take_extras(const char *path, struct hl_process *process);

#endif
