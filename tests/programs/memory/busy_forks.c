/* busy_forks PLUGIN: forks while other threads map and unmap, load and unload a library, and take signals
 * whose handler maps. Each child inherits one large mapping, and makes one of its own. */
#include "cases/case.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

enum { CHILDREN = 60, MAPPERS = 2, LARGE = 256 << 20, OWN = 1 << 20, SMALL = 4096, BATCH = 64 };

static volatile sig_atomic_t is_done;

static void *map(size_t size)
{
	void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(mapped != MAP_FAILED);
	return mapped;
}

static void on_signal(int number)
{
	(void)number;
	munmap(map(SMALL), SMALL); // NOLINT(bugprone-signal-handler): they are system calls
}

static void *keep_mapping(void *unused)
{
	void *batch[BATCH];

	while (!is_done) {
		for (int i = 0; i < BATCH; i++)
			batch[i] = map(SMALL);
		for (int i = 0; i < BATCH; i++)
			CHECK(munmap(batch[i], SMALL) == 0);
	}
	return unused;
}

static void *keep_loading(void *path)
{
	while (!is_done) {
		void *library = dlopen(path, RTLD_NOW);
		CHECK(library && dlclose(library) == 0);
	}
	return NULL;
}

static FRAME void in_child(void)
{
	map(OWN);
	_exit(0);
}

int main(int argc, char **argv)
{
	pthread_t threads[MAPPERS + 1];

	CHECK(argc == 2 && signal(SIGUSR1, on_signal) != SIG_ERR);
	map(LARGE);
	for (int i = 0; i <= MAPPERS; i++)
		CHECK(pthread_create(&threads[i], NULL, i < MAPPERS ? keep_mapping : keep_loading, argv[1]) ==
		      0);
	for (int i = 0; i < CHILDREN; i++) {
		int status;
		pthread_kill(threads[i % MAPPERS], SIGUSR1);
		pid_t child = fork();
		if (!child)
			in_child();
		CHECK(waitpid(child, &status, 0) == child && status == 0);
	}
	is_done = 1;
	for (int i = 0; i <= MAPPERS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
