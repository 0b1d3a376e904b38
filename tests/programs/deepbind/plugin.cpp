// Allocates through C++'s operators, and with -DOWN_OPERATORS through operators of its own.
#include <cstdio>
#include <cstdlib>
#include <new>

static int own_calls;
char *volatile kept;

#ifdef OWN_OPERATORS
void *operator new(std::size_t size)
{
	own_calls++;
	return std::malloc(size);
}

void operator delete(void *block) noexcept
{
	std::free(block);
}
#endif

extern "C" __attribute__((noinline)) void with_operators()
{
	for (int i = 0; i < 10; i++) {
		kept = static_cast<char *>(operator new(100));
		if (i >= 3)
			operator delete(kept);
	}
}

extern "C" void run()
{
	with_operators();
	std::printf("%d\n", own_calls);
}
