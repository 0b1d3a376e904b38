// Each function holds a size that glibc gives exactly. The argument adds that much to the inlined one's.
#include <cstdlib>
#include <heapline.h>
#include <pthread.h>

#define KEEP __attribute__((noinline, noclone))

void *volatile held;

KEEP void recursive(int depth)
{
	held = malloc(1000); // recursive
	if (depth)
		recursive(depth - 1); // recurses
	held = nullptr;
}

KEEP void pong(int depth);

KEEP void ping(int depth)
{
	pong(depth);
	held = nullptr;
}

void pong(int depth)
{
	held = malloc(2008);
	if (depth)
		ping(depth - 1);
	held = nullptr;
}

static inline __attribute__((always_inline)) void inlined(size_t more)
{
	held = malloc(20008 + more); // inlined
}

KEEP void outer(size_t more)
{
	inlined(more); // calls inlined
	held = nullptr;
}

KEEP void temporaries()
{
	for (int i = 0; i < 100; i++)
		free(held = malloc(104));
}

KEEP void *work(void *unused)
{
	pthread_setname_np(pthread_self(), "worker");
	HEAPLINE_SCOPE("job");
	HEAPLINE_SCOPE("a \"b\"");
	held = malloc(7000);
	return unused;
}

KEEP void spike()
{
	heapline_dump("before");
	free(held = malloc(100008));
}

int main(int argc, char **argv)
{
	auto lambda = [](size_t size) KEEP { held = malloc(size); };
	pthread_t thread;

	temporaries();
	recursive(3);
	ping(2);
	outer(argc > 1 ? atoi(argv[1]) : 0);
	lambda(50008);
	pthread_create(&thread, nullptr, work, nullptr);
	pthread_join(thread, nullptr);
	spike();
	return 0;
}
