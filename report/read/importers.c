#include "report/read/heaptrack.h"
#include "report/read/import.h"
#include "report/read/mtag.h"

const struct hl_importer *const hl_importers[] = {
	&hl_mtag_importer,
	&hl_heaptrack_importer,
	NULL,
};
