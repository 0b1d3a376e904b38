/* One pid runs four program images, with a failed exec in each. Only the last leaks. */
#include "case.h"

FRAME void leak_in_last_image(void)
{
	LEAK(1004);
}
FRAME void last_image(void)
{
	leak_in_last_image();
	NO_TAIL();
}

int main(int argc, char **argv)
{
	char self[PATH_MAX];
	int step = argc > 1 ? atoi(argv[1]) : 0;
	own_path(self, NULL);
	churn(100);
	CHECK(execl("/dev/null/missing", "missing", (char *)NULL) == -1 && errno == ENOTDIR);
	churn(100);
	if (step == 0)
		execl(self, self, "1", (char *)NULL);
	else if (step == 1)
		execvp(self, (char *[]){ self, "2", NULL });
	else if (step == 2)
		execve(self, (char *[]){ self, "3", NULL }, environ);
	CHECK(step == 3);
	last_image();
	return ok();
}
