/* locked_memory BLOCKS: locks all its memory, allocates, and prints how many KiB are locked. */
#include "cases/case.h"

int main(int argc, char **argv)
{
	char line[256];

	churn(1);
	if (mlockall(MCL_CURRENT | MCL_FUTURE) < 0) {
		printf("%s\n", errno == ENOMEM ? "too much" : "refused");
		return 0;
	}
	for (int i = argc > 1 ? atoi(argv[1]) : 0; i > 0; i--)
		LEAK(100);
	FILE *status = fopen("/proc/self/status", "r");
	while (fgets(line, sizeof line, status))
		if (strncmp(line, "VmLck:", 6) == 0)
			printf("%d\n", atoi(line + 6));
	return 0;
}
