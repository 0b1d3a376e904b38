/* Each of three generations fills heapline's tables, forks, and then uses the tables again. A child also maps
 * memory, which lands where its parent's tables were, and its own child must inherit that. */
#include "faults/stacks.h"
#include "hazard.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>

enum { LEVELS = 12, MAPPINGS = 64, MAPPING_SIZE = 64 << 10 };

static void *blocks[1 << LEVELS];

static void use_many_stacks(void)
{
	branch(LEVELS, blocks);
	for (int i = 0; i < 1 << LEVELS; i++)
		free(blocks[i]);
	churn(10000);
}

static void live(int descendants)
{
	char *mappings[MAPPINGS];

	for (int i = 0; i < MAPPINGS; i++) {
		mappings[i] =
			mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		CHECK(mappings[i] != MAP_FAILED);
		*mappings[i] = 'x';
	}
	use_many_stacks();
	pid_t pid = descendants ? fork() : -1;
	for (int i = 0; i < MAPPINGS; i++)
		CHECK(*mappings[i] == 'x');
	if (pid == 0) {
		live(descendants - 1);
		_exit(0);
	}
	if (descendants)
		expect_exit(pid, 0);
	use_many_stacks();
	after_hazard();
}

/* Returns in the child, which is process 1 where namespaces are allowed. */
static void go_on_as_first_process(int flags)
{
	(void)!unshare(CLONE_NEWPID | flags);
	pid_t pid = fork();
	if (pid == 0)
		return;
	expect_exit(pid, 0);
	after_hazard();
	_exit(0);
}

/* A child that has its parent's pid forks before it allocates. */
static void become_namesake(void)
{
	go_on_as_first_process(CLONE_NEWUSER);
	use_many_stacks();
	go_on_as_first_process(0);
	pid_t pid = fork();
	if (pid == 0)
		_exit(0);
	expect_exit(pid, 0);
}

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "namesake") == 0)
		become_namesake();
	live(2);
	return ok();
}
