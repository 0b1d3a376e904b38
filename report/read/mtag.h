/* mtag.h: imports a snapshot of malloc-tag, as its library, mtag-postprocess or --mtag writes it. */
#ifndef HL_READ_MTAG_H
#define HL_READ_MTAG_H

#include "report/model/importer.h"

extern const struct hl_importer hl_mtag_importer;

#endif
