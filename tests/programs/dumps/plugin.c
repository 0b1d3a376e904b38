#include "cases/case.h"

void plugin_keep(void);

void plugin_keep(void)
{
	for (int i = 0; i < 7; i++)
		LEAK(1000);
}
