/* attribute.h: reads the extended attributes of a record's file. If it has none, nothing is changed. */
#ifndef HL_FORMATS_RECORD_ATTRIBUTE_H
#define HL_FORMATS_RECORD_ATTRIBUTE_H

#include "report/model/process.h"

/* Replaces `record` with the final one, which the library puts in an attribute when the disk is full. */
void hl_attribute_take_record(const char *path, struct hl_record *record);

/* Adds what a profile would have told (common/format/record_extras.h), to a process with only a record. */
void hl_attribute_take_extras(const char *path, struct hl_process *process);

#endif
