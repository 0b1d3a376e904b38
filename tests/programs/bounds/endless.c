/* endless KIND COUNT [ARGUMENT...]: makes COUNT new things of one kind, as a long run does, with a small
 * heap. Then it leaks from code that has not run before. */
#include "cases/case.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <heapline.h>
#include <stdbool.h>

enum { PATH_DEPTH = 12 };

static long count;
static char **arguments;

/* The action is at the end of a stack that spells `path` in base 4. Each digit has a call of its own. */
static FRAME void descend(uint64_t path, int depth, void (*action)(uint64_t path))
{
	if (depth == PATH_DEPTH) {
		action(path);
		NO_TAIL();
		return;
	}
	uint64_t digit = path >> 2 * depth & 3;
	if (digit == 0) {
		descend(path, depth + 1, action);
		__asm__ volatile("nop");
	} else if (digit == 1) {
		descend(path, depth + 1, action);
		__asm__ volatile("nop; nop");
	} else if (digit == 2) {
		descend(path, depth + 1, action);
		__asm__ volatile("nop; nop; nop");
	} else {
		descend(path, depth + 1, action);
		__asm__ volatile("nop; nop; nop; nop");
	}
}

/* A different path for each number below 4 to the power of PATH_DEPTH. */
static uint64_t path_of(long number)
{
	return (uint64_t)number * 2654435761U % (1U << 2 * PATH_DEPTH);
}

/* Two paths in three get a temporary block. The block of any other is kept until the next one's. */
static FRAME void take(uint64_t path)
{
	static __thread void *kept;

	if (path % 3) {
		void *block = malloc(24); // temporary
		KEEP(block);
		free(block);
	} else {
		void *block = malloc(40); // kept
		free(kept);
		kept = block;
	}
}

static void new_stacks(void)
{
	for (long i = 0; i < count; i++)
		descend(path_of(i), 0, take);
}

static size_t size_to_leak;

static FRAME void leak_if_told(uint64_t path)
{
	void *block = malloc(size_to_leak ? size_to_leak : 24);

	KEEP(block);
	if (!size_to_leak)
		free(block);
	(void)path;
}

/* These two leaks come from the very frames that all the other stacks have. */
static void leaks_among_stacks(void)
{
	for (long i = 0; i < count; i++)
		descend(path_of(i), 0, leak_if_told);
	for (long i = 0; i <= 5000; i++) {
		size_to_leak = i ? 1000 : 3000000;
		descend(path_of(count + (i > 0)), 0, leak_if_told);
	}
}

/* In the second half, every 41st call leaks, always with the same stack. All others have new ones. */
static void leak_between_stacks(void)
{
	for (long i = 0; i < count; i++) {
		size_to_leak = i >= count / 2 && i % 41 == 0 ? 1000 : 0;
		descend(path_of(size_to_leak ? count : i), 0, leak_if_told);
	}
}

static FRAME void map_page(uint64_t path)
{
	void *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(page != MAP_FAILED && munmap(page, 4096) == 0);
	(void)path;
}

static void new_mapping_stacks(void)
{
	for (long i = 0; i < count; i++)
		descend(path_of(i), 0, map_page);
}

/* A name of letters alone, which no pattern stands for. */
static void spell(char *name, long number)
{
	for (int i = 0; i < 6; i++, number /= 20)
		name[i] = (char)('g' + number % 20);
	name[6] = '\0';
}

static void name_for(char name[16], long number)
{
	if (*arguments)
		spell(name, number);
	else
		snprintf(name, 16, "conn-%d", (int)number);
}

static FRAME void *serve(void *number)
{
	char name[16];

	name_for(name, (long)number);
	CHECK(pthread_setname_np(pthread_self(), name) == 0);
	churn(15);
	return NULL;
}

static void new_thread_names(void)
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		CHECK(pthread_create(&thread, NULL, serve, (void *)i) == 0 &&
		      pthread_join(thread, NULL) == 0);
	}
}

static void renamed_thread(void)
{
	for (long i = 0; i < count; i++)
		serve((void *)i);
}

static pthread_barrier_t barrier;

static FRAME void *work_beside_others(void *unused)
{
	for (long i = 0; i < 256; i++)
		descend(path_of(i), 0, take);
	pthread_barrier_wait(&barrier);
	return unused;
}

/* All are alive at once, and each has the same stacks. */
static void many_threads(void)
{
	pthread_t threads[count];

	pthread_barrier_init(&barrier, NULL, (unsigned)count);
	for (long i = 0; i < count; i++)
		CHECK(pthread_create(&threads[i], NULL, work_beside_others, NULL) == 0);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void new_tags(void)
{
	char name[16];

	for (long i = 0; i < count; i++) {
		name_for(name, i);
		HEAPLINE_SCOPE(name);
		churn(3);
	}
	HEAPLINE_SCOPE("phase 2");
	LEAK(555);
}

/* As a parser that has a tag for each rule: few names, nested in ever new ways. */
static void nest_tags(uint64_t path, int depth)
{
	static const char *const rules[] = { "list", "map", "pair", "value" };

	HEAPLINE_SCOPE(rules[path >> 2 * depth & 3]);
	if (depth + 1 < PATH_DEPTH)
		nest_tags(path, depth + 1);
}

static void new_tag_paths(void)
{
	for (long i = 0; i < count; i++)
		nest_tags(path_of(i), 0);
	HEAPLINE_SCOPE("phase 2");
	LEAK(555);
}

static void call_plugin(const char *path, bool keeps_block)
{
	void *plugin = dlopen(path, RTLD_NOW);

	CHECK(plugin);
	void *block = ((void *(*)(void))dlsym(plugin, "plugin_entry"))();
	if (!keeps_block)
		free(block);
	CHECK(dlclose(plugin) == 0);
}

/* Loads new copies of the first plugin, as a JIT that writes libraries does, and then the second plugin. */
static FRAME void new_modules(void)
{
	static char content[1 << 17];
	int original = open(arguments[0], O_RDONLY);
	ssize_t size = read(original, content, sizeof content);

	for (long i = 0; i < count; i++) {
		char path[32];
		snprintf(path, sizeof path, "./copy-%ld.so", i);
		int copy = open(path, O_WRONLY | O_CREAT, 0700);
		CHECK(write(copy, content, (size_t)size) == size && close(copy) == 0);
		call_plugin(path, false);
		unlink(path);
	}
	call_plugin(arguments[1], true);
	NO_TAIL();
}

/* Calls malloc from ever new addresses that are in no binary. */
static void new_machine_code(void)
{
#ifdef __x86_64__
	static const unsigned char code[] = { 0x50, 0xff, 0xd6, 0x59, 0xc3 }; /* push, call *%rsi, pop, ret */
#else
	static const uint32_t code[] = { 0xa9bf7bfd, 0xd63f0020, 0xa8c17bfd,
		                         0xd65f03c0 }; /* stp, blr x1, ldp, ret */
#endif
	enum { STEP = 16, BATCH = 4096 };
	char *area = mmap(NULL, (size_t)(count + BATCH) * STEP, PROT_READ | PROT_WRITE | PROT_EXEC,
	                  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(area != MAP_FAILED);
	for (long i = 0; i < count; i++) {
		char *at = memcpy(area + i * STEP, code, sizeof code);
		__builtin___clear_cache(at, at + sizeof code);
		free(((void *(*)(size_t, void *(*)(size_t)))at)(24, malloc));
		if (i % BATCH == BATCH - 1)
			madvise(at + STEP - (size_t)BATCH * STEP, (size_t)BATCH * STEP, MADV_DONTNEED);
	}
}

static FRAME void leak_between_dumps(void)
{
	LEAK(24);
}

/* Between each two dumps, as many stacks are busy as the argument says, and one block leaks. */
static void many_dumps(void)
{
	for (long number = 1; number <= count; number++) {
		for (long i = atol(*arguments); i > 0; i--)
			descend(path_of(i), 0, leak_if_told);
		leak_between_dumps();
		CHECK(heapline_dump(number == count / 2 ? "halfway" : NULL) == number || arguments[1]);
	}
}

/* As many stacks as the argument says are busy all the time, so that each moment has them all. */
static void many_moments(void)
{
	for (long round = 0; round < count; round++)
		for (long i = atol(*arguments); i > 0; i--)
			descend(path_of(i), 0, take);
}

static FRAME void late_leak(void)
{
	LEAK(104);
}

static FRAME void handle_request(void)
{
	late_leak();
	NO_TAIL();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{ "stacks", new_stacks },           { "leaks", leaks_among_stacks },
		{ "between", leak_between_stacks }, { "mappings", new_mapping_stacks },
		{ "threads", new_thread_names },    { "renames", renamed_thread },
		{ "crowd", many_threads },          { "tags", new_tags },
		{ "nested", new_tag_paths },        { "modules", new_modules },
		{ "jit", new_machine_code },        { "dumps", many_dumps },
		{ "moments", many_moments },
	};

	CHECK(argc > 2);
	count = atol(argv[2]);
	arguments = argv + 3;
	for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
		if (strcmp(argv[1], kinds[i].name) == 0)
			kinds[i].run();
	for (int i = 0; i < 1000; i++)
		handle_request();
	return 0;
}
