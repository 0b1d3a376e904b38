/* Overwrites the original environment strings, as process-title code does, then calls
 * clearenv. Settings read late, or kept as getenv pointers, are gone. */
#include "case.h"

FRAME void leak_after_clearenv(void)
{
	LEAK(1032);
}
FRAME void work_without_environment(void)
{
	churn(1000);
	leak_after_clearenv();
	NO_TAIL();
}

int main(void)
{
	for (char **e = environ; *e; e++)
		memset(*e, 0, strlen(*e));
	CHECK(clearenv() == 0);
	work_without_environment();
	CHECK(!environ || !*environ);
	return ok();
}
