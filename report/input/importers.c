#include "report/formats/heaptrack/heaptrack.h"
#include "report/formats/import.h"
#include "report/formats/mtag/read.h"

const struct hl_importer *const hl_importers[] = {
	&hl_mtag_importer,
	&hl_heaptrack_importer,
	NULL,
};
