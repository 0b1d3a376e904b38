/* follow SHAPE heap|mmap busy|rests SECONDS: holds what a shape of shapes.h says, over that many seconds. A
 * busy one also allocates where the shape is level. If the shape does not end in an exit, the program then
 * waits for its input. Without arguments it lists the shapes. Include own_clock.h. */
#include "cases/case.h"
#include "growth/shapes.h"

enum { TICKS = 2000, BLOCKS_PER_UNIT = 1000, MOST_BLOCKS = 25 * BLOCKS_PER_UNIT, BLOCK = 64 << 10 };

static bool maps;

static FRAME void hold(long wanted)
{
	static void *blocks[MOST_BLOCKS];
	static long count;

	for (; count < wanted; count++)
		blocks[count] = maps ? mmap(NULL, BLOCK, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
		                     : malloc(BLOCK);
	for (; count > wanted; count--)
		maps ? (void)munmap(blocks[count - 1], BLOCK) : free(blocks[count - 1]);
}

static FRAME void work(void)
{
	void *buffer = malloc(BLOCK);

	KEEP(buffer);
	free(buffer);
}

int main(int argc, char **argv)
{
	const struct shape *shape = shapes;
	char byte;

	for (; shape < shapes + SHAPE_COUNT && (argc < 5 || strcmp(shape->name, argv[1]) != 0); shape++)
		if (argc < 5)
			printf("%s %s %s\n", shape->name, shape->verdict, shape->exits ? "exits" : "waits");
	if (shape == shapes + SHAPE_COUNT)
		return argc >= 5;
	maps = strcmp(argv[2], "mmap") == 0;
	for (int tick = 1; tick <= TICKS; tick++) {
		usleep((useconds_t)(atof(argv[4]) * 1e6 / TICKS));
		if (strcmp(argv[3], "busy") == 0)
			work();
		hold(lround(shape->at((double)tick / TICKS) * BLOCKS_PER_UNIT));
	}
	if (!shape->exits)
		CHECK(write(1, "waiting\n", 8) == 8 && read(0, &byte, 1) >= 0);
	return 0;
}
