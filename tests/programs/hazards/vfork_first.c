/* A thread's first allocation is made by its vfork child, while the main thread allocates too. */
#include "hazard.h"

static void *work(void *unused)
{
	pid_t pid = vfork();

	if (pid == 0) {
		churn(1); // NOLINT(clang-analyzer-unix.Vfork): some shells do
		_exit(0);
	}
	expect_exit(pid, 0);
	churn(1000000);
	return unused;
}

int main(void)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
	churn(1000000);
	CHECK(pthread_join(thread, NULL) == 0);
	after_hazard();
	return ok();
}
