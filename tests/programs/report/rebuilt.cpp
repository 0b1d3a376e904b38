// Two versions of one program. The tests also move its lines, rename it and build it in other ways.
#include <cstdlib>
#include <cstring>
#include <vector>

#ifndef GROWTH
#define GROWTH 0
#endif

static void *volatile kept;

template <typename Work> __attribute__((noinline)) void run(Work work)
{
	work();
	kept = nullptr;
}

static void steady(const std::vector<int> &, size_t size)
{
	kept = malloc(size);
}

__attribute__((noinline)) void two_lines()
{
	kept = malloc(1000);
	kept = malloc(2008 + GROWTH); // grows
}

__attribute__((noinline)) void shrinks()
{
	kept = malloc(50008 - 2 * GROWTH);
}

__attribute__((noinline)) void by_version()
{
#ifdef EXTRA
	kept = strdup("only in one version"); // extra
#endif
	kept = nullptr;
}

int main()
{
#ifdef NEW_LAMBDA
	run([] { kept = nullptr; });
#endif
	run([] { kept = malloc(3000); });
	std::vector<int> numbers(100);
	steady(numbers, 4008);
	two_lines();
	shrinks();
	by_version();
	kept = numbers.data();
}
