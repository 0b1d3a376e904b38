/* habits SCENARIO [PLUGIN...]: stacks that start alike, and come often enough for each to get a signature. */
#include "api/api.h"

#include <alloca.h>
#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define STAY() __asm__ volatile("" ::: "memory")

static volatile int rounds = 30000;
static char **plugins;

APART void churn(size_t size)
{
	free(take(size));
	STAY();
}

#define CALLER(name, size) \
	APART void name(void) \
	{ \
		churn(size); \
		STAY(); \
	}

CALLER(left, 24)
CALLER(middle, 40)
CALLER(right, 56)

static void callers(void)
{
	for (int i = 0; i < 6 * rounds; i++)
		(i % 6 < 1 ? left : i % 6 < 3 ? middle : right)();
}

/* Whoever calls it, its callee gets the same stack pointer, and the caller's old return address stays intact.
 */
APART void reach_down_to(const char *floor)
{
	kept = alloca((size_t)((const char *)__builtin_frame_address(0) - floor));
	churn(24);
	STAY();
}

APART void through_another(const char *floor)
{
	volatile char room[256];

	room[0] = 0;
	reach_down_to(floor + room[0]);
	STAY();
}

static void growing_frames(void)
{
	const char *floor = (const char *)__builtin_frame_address(0) - 4096;

	for (int i = 0; i < 3 * rounds; i++)
		(i % 3 ? through_another : reach_down_to)(floor);
	STAY();
}

APART void below(size_t distance)
{
	kept = alloca(distance);
	churn(24);
	STAY();
}

APART void below_guard_pages(void)
{
	enum { PAGE = 64 << 10 };
	char buffer[2 * PAGE], *guard = buffer + -(uintptr_t)buffer % PAGE;

	REQUIRE(mprotect(guard, PAGE, PROT_NONE) == 0);
	for (size_t distance = 16; distance < 2 * (size_t)PAGE; distance += 16)
		below(distance);
	REQUIRE(mprotect(guard, PAGE, PROT_READ | PROT_WRITE) == 0);
}

APART void large_frame(void)
{
	char buffer[128 << 10];

	kept = buffer;
	churn(24);
	kept = NULL;
}

APART void from_many_depths(void)
{
	for (int depth = 0; depth < 7; depth++) {
		kept = alloca(16 << 10);
		for (int i = 0; i < rounds; i++) {
			large_frame();
			large_frame();
		}
	}
}

/* Two signatures differ in a distant word, and later a stack starts like them while that word cannot be read.
 */
static void guard_pages(void)
{
	from_many_depths();
	below_guard_pages();
	STAY();
}

APART void in_guarded_frame(void)
{
	enum { PAGE = 64 << 10 };
	char buffer[4 * PAGE], *guard = buffer + -(uintptr_t)buffer % PAGE;

	REQUIRE(mprotect(guard, 3 * (size_t)PAGE, PROT_NONE) == 0);
	churn(24);
	REQUIRE(mprotect(guard, 3 * (size_t)PAGE, PROT_READ | PROT_WRITE) == 0);
}

/* From one call site, so the second's guard pages lie where the first's callees had their return addresses.
 */
static void guarded_successor(void)
{
	static void (*volatile const callees[])(void) = { large_frame, in_guarded_frame };

	for (int i = 0; i < rounds / 100; i++)
		callees[i % 2]();
}

static void tags(void)
{
	for (int i = 0; i < 3 * rounds; i++) {
		heapline_tag_push(i % 3 ? "often" : "seldom");
		churn(24);
		heapline_tag_pop();
	}
}

static void *work_as(void *name)
{
	prctl(PR_SET_NAME, name);
	for (int i = 0; i < rounds; i++)
		churn(24);
	return NULL;
}

/* glibc gives each the stack of the last. */
static void successors(void)
{
	for (int i = 0; i < 3; i++)
		run_thread(work_as, i == 1 ? "second" : "first");
}

/* Each is loaded where the last was, and they differ only in their names. */
static void libraries(void)
{
	void *(*last)(void) = NULL;

	for (char **path = plugins; *path; path++) {
		void *library = dlopen(*path, RTLD_NOW);
		REQUIRE(library);
		void *(*entry)(void) = (void *(*)(void))dlsym(library, "plugin_entry");
		if (last && entry != last)
			exit(3);
		for (int i = 0; i < rounds; i++)
			free(entry());
		last = entry;
		dlclose(library);
	}
}

static void resizes(void)
{
	static volatile size_t too_much = (size_t)1 << 62, nothing;

	for (int i = 0; i < rounds; i++) {
		kept = realloc(take(24), 1000);
		void *block = realloc(kept, 200);
		REQUIRE(block && !realloc(block, too_much) && !realloc(block, nothing));
	}
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = { { "callers", callers },
		                                     { "growing_frames", growing_frames },
		                                     { "guard_pages", guard_pages },
		                                     { "guarded_successor", guarded_successor },
		                                     { "tags", tags },
		                                     { "successors", successors },
		                                     { "libraries", libraries },
		                                     { "resizes", resizes },
		                                     { 0 } };

	REQUIRE(argc >= 2);
	plugins = argv + 2;
	return run_named(scenarios, argv[1]);
}
