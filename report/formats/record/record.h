/* record.h: reads a record of version 1 or 2, also as editors and spreadsheets save it, and the extended
 * attributes of its file. */
#ifndef HL_FORMATS_RECORD_RECORD_H
#define HL_FORMATS_RECORD_RECORD_H

#include "common/format/record.h"
#include "report/model/process.h"
#include "report/util/error.h"

enum { HL_RECORD_SIZE_LIMIT = 16384 };

/* `content` is the start of any file, with a NUL after its `size` bytes. */
bool hl_record_recognise(const char *content, size_t size);

/* Overwrites `content`. `path` is only for the error message. */
int hl_record_parse(char *content, size_t size, const char *path, struct hl_record *record,
                    struct hl_error *error);

/* Replaces `record` with the final one, if the library put that in an attribute because the disk was full. */
void hl_attribute_take_record(const char *path, struct hl_record *record);

/* For a process with only a record: adds what the attributes hold in place of a profile, if there are any
 * (common/format/record.h). */
void hl_attribute_take_extras(const char *path, struct hl_process *process);

#endif
