/* Runs and exits with a decimal comma in force. The profile must stay readable and the
 * locale unchanged. */
#include "case.h"
#include <locale.h>

FRAME void leak_under_comma_locale(void)
{
	LEAK(1234567);
}
FRAME void localised_work(void)
{
	churn(20000);
	leak_under_comma_locale();
	NO_TAIL();
}

int main(void)
{
	char path[PATH_MAX], text[16];
	setenv("LOCPATH", own_path(path, "locale"), 1);
	CHECK(setlocale(LC_NUMERIC, "comma"));
	localised_work();
	snprintf(text, sizeof text, "%.1f", 2.5);
	CHECK(!strcmp(text, "2,5"));
	return ok();
}
