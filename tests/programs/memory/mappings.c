/* mappings SCENE: maps, remaps and unmaps known numbers of MiB. */
#include "cases/case.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

/* Each has a name of its own in the report. */
#define MAPPER(name, flags) \
	static FRAME char *name(void *at, size_t size) \
	{ \
		char *mapped = mmap(at, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (flags), \
		                    -1, 0); \
		CHECK(mapped != MAP_FAILED); \
		return mapped; \
	}
MAPPER(map_first, 0)
MAPPER(map_second, 0)
MAPPER(map_over, MAP_FIXED)

static FRAME char *resize(void *mapped, size_t size, size_t new_size, void *to)
{
	char *moved = mremap(mapped, size, new_size, MREMAP_MAYMOVE | (to ? MREMAP_FIXED : 0), to);

	CHECK(moved != MAP_FAILED && (!to || moved == to));
	return moved;
}

static void whole(void)
{
	static volatile int rounds = 3;

	for (int i = 0; i < rounds; i++)
		CHECK(munmap(map_first(NULL, MIB - 100), MIB - 100) == 0);
}

/* Of 10 MiB, 1-3, 5-6 and 7-9 are left. 6-7 is another's. */
static void parts(void)
{
	char *mapped = map_first(NULL, 10 * MIB);

	CHECK(munmap(mapped, MIB) == 0);
	CHECK(munmap(mapped + 9 * MIB, MIB) == 0);
	CHECK(munmap(mapped + 3 * MIB, MIB) == 0);
	CHECK(munmap(mapped + 3 * MIB, 2 * MIB) == 0);
	map_over(mapped + 6 * MIB, MIB);
}

static void remap(void)
{
	char *mapped = resize(map_first(NULL, 2 * MIB), 2 * MIB, 8 * MIB, NULL);

	resize(mapped, 3 * MIB, MIB, map_second(NULL, 4 * MIB));
}

static void failures(void)
{
	char *mapped = map_first(NULL, MIB);

	CHECK(munmap(mapped + 1, MIB) == -1 && errno == EINVAL);
	CHECK(mmap(NULL, MIB, PROT_READ, MAP_PRIVATE, -1, 0) == MAP_FAILED && errno == EBADF);
	CHECK(mremap(mapped, MIB, (size_t)1 << 60, MREMAP_MAYMOVE) == MAP_FAILED);
	errno = EDOM;
	CHECK(munmap(map_second(NULL, MIB), MIB) == 0 && errno == EDOM);
}

static void file(void)
{
	CHECK(mmap64(NULL, MIB, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0) != MAP_FAILED);
}

static void forks(void)
{
	char *mapped = map_first(NULL, 4 * MIB);

	if (fork() == 0) {
		CHECK(munmap(mapped, MIB) == 0);
		map_second(NULL, 2 * MIB);
		exit(0);
	}
	wait(NULL);
}

/* The threads keep getting the addresses that the others have just given up. */
static void *remap_often(void *unused)
{
	for (int i = 0; i < 5000; i++) {
		char *mapped = map_first(NULL, MIB);
		if (i % 100)
			CHECK(munmap(mapped, MIB) == 0);
	}
	return unused;
}

static void threads(void)
{
	pthread_t ids[4];

	for (int i = 0; i < 4; i++)
		CHECK(pthread_create(&ids[i], NULL, remap_often, NULL) == 0);
	for (int i = 0; i < 4; i++)
		pthread_join(ids[i], NULL);
}

static void on_timer(int number)
{
	(void)number;
	munmap(map_second(NULL, MIB), MIB);
}

static void signals(void)
{
	signal(SIGALRM, on_timer);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	for (int i = 0; i < 8; i++)
		remap_often(NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

static volatile int is_stopped, is_done;

static void stay_stopped(int number)
{
	(void)number;
	for (is_stopped = 1; is_stopped;)
		usleep(50);
}

static void *remap_until_done(void *unused)
{
	while (!is_done)
		CHECK(munmap(map_first(NULL, MIB), MIB) == 0);
	return unused;
}

/* As a garbage collector does, it maps while another thread is stopped at any instruction. */
static void collector(void)
{
	pthread_t thread;

	signal(SIGUSR1, stay_stopped);
	CHECK(pthread_create(&thread, NULL, remap_until_done, NULL) == 0);
	for (int round = 0; round < 300; round++) {
		usleep(100);
		if (round)
			pthread_kill(thread, SIGUSR1);
		while (round && !is_stopped)
			usleep(50);
		CHECK(munmap(map_second(NULL, 2 * MIB), MIB) == 0);
		is_stopped = 0;
	}
	is_done = 1;
	pthread_join(thread, NULL);
}

static void killed(void)
{
	parts();
	raise(SIGKILL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { { "whole", whole },        { "parts", parts },     { "remap", remap },
		       { "failures", failures },  { "file", file },       { "forks", forks },
		       { "threads", threads },    { "signals", signals }, { "killed", killed },
		       { "collector", collector } };

	for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
		if (strcmp(argv[1], scenes[i].name) == 0)
			scenes[i].play();
	return 0;
}
