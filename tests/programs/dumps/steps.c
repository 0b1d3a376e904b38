/* Carries out its arguments, each a word and a number or a text: keep=10 dump=first. It allocates nothing
 * else, and a block of 1000 bytes has that usable size. */
#include "cases/case.h"
#include "heapline.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { BLOCK = 1000, MIB = 1 << 20 };

static void *blocks[1 << 18];
static size_t block_count;

static void print(long number)
{
	char line[32];
	CHECK(write(1, line, (size_t)snprintf(line, sizeof line, "%ld\n", number)) > 0);
}

static FRAME void keep(long count)
{
	while (count--)
		blocks[block_count++] = malloc(BLOCK);
}

static FRAME void other(long count)
{
	while (count--)
		blocks[block_count++] = malloc(BLOCK);
}

static FRAME void drop(long count)
{
	while (count--)
		free(blocks[--block_count]);
}

static FRAME void cycle(long count)
{
	while (count--) {
		void *block = malloc(BLOCK);
		KEEP(block);
		free(block);
	}
}

static FRAME void large(long mebibytes)
{
	blocks[block_count++] = malloc((size_t)mebibytes * MIB);
}

static void touch(long mebibytes)
{
	KEEP(memset(blocks[block_count - 1], 1, (size_t)mebibytes * MIB));
}

static FRAME void map(long mebibytes)
{
	CHECK(mmap(NULL, (size_t)mebibytes * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
	      MAP_FAILED);
}

static FRAME void deep(long kibibytes)
{
	char room[kibibytes * 1024];

	KEEP(room);
	keep(1);
	KEEP(room);
}

static void *run_deep(void *kibibytes)
{
	deep((long)kibibytes);
	return NULL;
}

static void deep_thread(long kibibytes)
{
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, run_deep, (void *)kibibytes) == 0 &&
	      pthread_join(thread, NULL) == 0);
}

static void nap(long milliseconds)
{
	usleep((useconds_t)milliseconds * 1000);
}

/* Prints its pid, and makes no call until its input has a byte or ends. */
static void idle(long unused)
{
	char byte;

	print(getpid() + unused);
	CHECK(read(0, &byte, 1) >= 0);
}

static void send(long number)
{
	raise((int)number);
}

/* The child goes on, and the parent skips that many steps once it has ended. */
static char **next_step;
static void split(long steps)
{
	pid_t child = fork();

	if (child) {
		expect_exit(child, 0);
		next_step += steps;
	}
}

static void count_threads(long unused)
{
	struct stat tasks;

	CHECK(stat("/proc/self/task", &tasks) == 0);
	print((long)tasks.st_nlink - 2 + unused);
}

static void say_exit(void)
{
	print(-1);
}

static void *outlive(void *is_bare)
{
	nap(100);
	if (is_bare)
		syscall(SYS_exit, 0);
	return NULL;
}

static void end_threads(long is_bare)
{
	pthread_t thread;

	atexit(say_exit);
	CHECK(pthread_create(&thread, NULL, outlive, (void *)is_bare) == 0);
	pthread_exit(NULL);
}

static void leave(long status)
{
	exit((int)status);
}

static void dump(const char *label)
{
	errno = EDOM;
	int number = heapline_dump(*label ? label : NULL);
	CHECK(errno == EDOM);
	print(number);
}

static void *plugin;
static void load(const char *path)
{
	CHECK((plugin = dlopen(path, RTLD_NOW)));
	((void (*)(void))dlsym(plugin, "plugin_keep"))();
}

static const struct {
	const char *word;
	void (*run)(long number);
} steps[] = { { "keep", keep },
	      { "other", other },
	      { "drop", drop },
	      { "cycle", cycle },
	      { "large", large },
	      { "touch", touch },
	      { "map", map },
	      { "deep", deep },
	      { "nap", nap },
	      { "idle", idle },
	      { "raise", send },
	      { "fork", split },
	      { "exit", leave },
	      { "threads", count_threads },
	      { "deep-thread", deep_thread },
	      { "end-threads", end_threads } };

static void run(char *word, const char *text)
{
	for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
		if (strcmp(word, steps[i].word) == 0) {
			steps[i].run(strtol(text, NULL, 10));
			return;
		}
	}
	if (strcmp(word, "dump") == 0)
		dump(text);
	else if (strcmp(word, "load") == 0)
		load(text);
	else if (strcmp(word, "unload") == 0)
		CHECK(dlclose(plugin) == 0);
	else if (strcmp(word, "exec") == 0)
		execl(text, text, NULL);
	else
		CHECK(strcmp(word, "cd") == 0 && chdir(text) == 0);
}

int main(int argc, char **argv)
{
	for (next_step = argv + 1; next_step < argv + argc;) {
		char *word = *next_step++, *text = strchrnul(word, '=');
		if (*text)
			*text++ = '\0';
		run(word, text);
	}
	return 0;
}
