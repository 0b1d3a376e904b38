/* read.h: imports a snapshot of malloc-tag, as its library, mtag-postprocess or --mtag writes it. */
#ifndef HL_FORMATS_MTAG_READ_H
#define HL_FORMATS_MTAG_READ_H

#include "report/model/importer.h"

extern const struct hl_importer hl_mtag_importer;

#endif
