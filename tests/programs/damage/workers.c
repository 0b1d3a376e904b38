/* workers SEED [FILE]: threads that use all that heapline records, with all signals blocked. At moments that
 * follow from the seed, they damage FILE. The calls that they make are the same for every seed. */
#include "damage/bus.h"
#include "faults/stacks.h"
#include "heapline.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { THREADS = 3, ROUNDS = 60, LEVELS = 6, HEADER_SIZE = 256 };

static const char *file;
static unsigned seed;
static void *handed_over;

static void overwrite(int fd, off_t start, off_t end, unsigned *random)
{
	/* Small numbers pass for ids and counts, where wholly random ones are out of any range. */
	uint32_t words[1024], limit = rand_r(random) % 2 ? UINT32_MAX : 1U << rand_r(random) % 12;

	for (; start < end; start += (off_t)sizeof words) {
		for (size_t i = 0; i < sizeof words / sizeof *words; i++)
			words[i] = (uint32_t)rand_r(random) * 2654435761U % limit;
		size_t size = end - start < (off_t)sizeof words ? (size_t)(end - start) : sizeof words;
		CHECK(pwrite(fd, words, size, start) > 0);
	}
}

/* Damage that spares the header goes unnoticed for longest, so most does. */
static void damage(unsigned *random)
{
	int fd = open(file, O_WRONLY);
	struct stat status;

	CHECK(fd >= 0 && fstat(fd, &status) == 0);
	off_t size = status.st_size, middle = HEADER_SIZE + rand_r(random) % (size + 1);
	switch (rand_r(random) % 10) {
	case 0:
		CHECK(ftruncate(fd, rand_r(random) % 2 ? 0 : middle) == 0);
		break;
	case 1:
		overwrite(fd, (off_t)(rand_r(random) % (HEADER_SIZE / 8)) * 8, size, random);
		break;
	case 2:
	case 3:
		CHECK(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, middle, size + 1) == 0);
		break;
	case 4:
	case 5:
		overwrite(fd, middle, middle + 500, random);
		break;
	default:
		overwrite(fd, HEADER_SIZE, size, random);
	}
	close(fd);
}

static void work(int round)
{
	void *blocks[1 << LEVELS];
	char name[16];

	snprintf(name, sizeof name, "round-%d", round % 20);
	pthread_setname_np(pthread_self(), name);
	heapline_tag_push(name);
	branch(LEVELS, blocks);
	blocks[0] = realloc(blocks[0], 100000);
	free(__atomic_exchange_n(&handed_over, blocks[1], __ATOMIC_ACQ_REL));
	blocks[1] = NULL;
	void *mapping = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (round % 10 == 0)
		heapline_dump(name);
	for (int i = 0; i < 1 << LEVELS; i++)
		free(blocks[i]);
	CHECK(munmap(mapping, 1 << 20) == 0);
	heapline_tag_pop();
}

static void *run(void *number)
{
	unsigned random = (seed * THREADS + (unsigned)(uintptr_t)number) * 2654435761U;
	int first_damage = rand_r(&random) % ROUNDS;

	for (int round = 0; round < ROUNDS; round++) {
		work(round);
		if (file && round >= first_damage && (round - first_damage) % 15 == 0)
			damage(&random);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	seed = (unsigned)atoi(argv[1]);
	file = argc > 2 ? argv[2] : NULL;
	change_mask(SIG_BLOCK, 0);
	for (uintptr_t i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, run, (void *)i) == 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	free(handed_over);
	return ok();
}
