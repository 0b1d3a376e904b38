#include "report/write/exporters.h"

void hl_write_pack(struct hl_report *report, FILE *out)
{
	(void)report;
	(void)out;
}
