#include "report/read/import.h"

const struct hl_importer *const hl_importers[] = {
	NULL,
};
