/* write.h: writes a view's threads and tags as malloc-tag's JSON, laid out as mtag-postprocess does it. */
#ifndef HL_FORMATS_MTAG_WRITE_H
#define HL_FORMATS_MTAG_WRITE_H

#include "report/formats/export.h"

hl_writer hl_write_mtag, hl_check_mtag;

#endif
