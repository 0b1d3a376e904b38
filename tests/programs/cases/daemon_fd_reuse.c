/* Daemon start-up: closes every descriptor above 2, moves to /, then puts its own file
 * on the low numbers and on every number that was open before. Nothing may write to,
 * read from or close them, here or in a child that exits normally. */
#include "case.h"
#include <dirent.h>
#include <sys/stat.h>

static int numbers[256], count;

FRAME void leak_after_daemonising(void)
{
	LEAK(1005);
}
FRAME void serve(void)
{
	churn(20000);
	leak_after_daemonising();
	NO_TAIL();
}

static void verify(void)
{
	for (int i = 0; i < count; i++) {
		char text[16];
		CHECK(pread(numbers[i], text, sizeof text, 0) == 4 && !memcmp(text, "mine", 4));
		CHECK(lseek(numbers[i], 0, SEEK_CUR) == 0);
	}
}

int main(void)
{
	churn(100);
	for (int fd = 3; fd < 32; fd++)
		numbers[count++] = fd;
	DIR *dir = opendir("/proc/self/fd");
	CHECK(dir);
	for (struct dirent *e; (e = readdir(dir)) && count < 256;)
		if (atoi(e->d_name) >= 32)
			numbers[count++] = atoi(e->d_name);
	closedir(dir);
	for (int i = 0; i < count; i++)
		close(numbers[i]);
	CHECK(chdir("/") == 0);
	umask(0);

	int file = memfd_create("state", 0);
	CHECK(file >= 0 && pwrite(file, "mine", 4, 0) == 4);
	for (int i = 0; i < count; i++)
		CHECK(dup2(file, numbers[i]) == numbers[i]);

	pid_t pid = fork();
	if (pid == 0) {
		churn(100);
		exit(0);
	}
	expect_exit(pid, 0);
	serve();
	verify();
	return ok();
}
