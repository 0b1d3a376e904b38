/* A program that starts no thread must have exactly one. Entering a user namespace and
 * waiting for blocked signals both depend on it. */
#include "case.h"
#include <dirent.h>

FRAME void leak_while_single_threaded(void)
{
	LEAK(1030);
}
FRAME void lone_thread_work(void)
{
	churn(20000);
	leak_while_single_threaded();
	NO_TAIL();
}

static int count_tasks(void)
{
	int count = 0;
	DIR *dir = opendir("/proc/self/task");
	CHECK(dir);
	for (struct dirent *e; (e = readdir(dir));)
		count += e->d_name[0] != '.';
	closedir(dir);
	return count;
}

int main(void)
{
	lone_thread_work();
	usleep(50000);
	CHECK(count_tasks() == 1);
	return ok();
}
