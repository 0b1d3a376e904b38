/* The process's first allocation comes from inside atexit, before any constructor, under glibc's lock. Fork
 * handlers that are older than heapline's allocate too; the child's must not count for the parent. */
#include "hazard.h"

static void allocate(void)
{
	churn(3);
}

static void in_child(void)
{
	after_hazard();
}

static void before_constructors(void)
{
	for (int i = 0; i < 100; i++)
		CHECK(atexit(allocate) == 0 && pthread_atfork(allocate, allocate, in_child) == 0);
}

__attribute__((section(".preinit_array"), used)) static void (*const entry)(void) = before_constructors;

int main(void)
{
	pid_t pid = fork();

	if (pid == 0)
		exit(0);
	expect_exit(pid, 0);
	after_hazard();
	return ok();
}
