/* An allocator of its own, for arena.py. */
#include <pthread.h>
#include <sys/mman.h>

enum { SIZE = 64 << 20 };

static volatile char *next;

void reserve(void)
{
	next = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise((void *)next, SIZE, MADV_NOHUGEPAGE);
}

/* With no call that heapline could see. */
void fill(int mib)
{
	for (int i = 0; i < mib << 10; i++, next += 1024)
		*next = 1;
}

void lock_and_fill(int mib)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	if (pthread_mutex_trylock(&lock) == 0)
		pthread_mutex_unlock(&lock);
	fill(mib);
}
