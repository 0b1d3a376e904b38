// Allocators with helpers of their own. No block is freed. With an argument, it first makes that many stacks.
#include <cstdlib>
#include <vector>

#define OPAQUE __attribute__((noipa))

void *volatile kept;

OPAQUE static void *take_block(std::size_t size)
{
	return std::malloc(size); // helper
}

struct Node {
	OPAQUE static void *operator new(std::size_t size)
	{
		return take_block(size);
	}
	char bytes[50008];
};

template <class T> struct Pool {
	using value_type = T;
	OPAQUE T *allocate(std::size_t count)
	{
		return static_cast<T *>(take_block(count * sizeof(T)));
	}
	void deallocate(T *, std::size_t)
	{
	}
};

template <class T> struct Arena {
	OPAQUE static void *grow(std::size_t size)
	{
		return std::malloc(size); // grow
	}
	OPAQUE static void *get(std::size_t size)
	{
		return grow(size);
	}
};

OPAQUE void parse()
{
	kept = Arena<int>::get(SIZE); // parse
}

OPAQUE void draw(Arena<int> *)
{
	kept = Arena<int>::get(20008); // draw
}

// Each digit of the path takes another call.
OPAQUE void descend(long path)
{
	if (!path) {
		kept = Arena<long>::get(24);
		return;
	}
	if (path % 6 == 0)
		descend(path / 6);
	if (path % 6 == 1)
		descend(path / 6);
	if (path % 6 == 2)
		descend(path / 6);
	if (path % 6 == 3)
		descend(path / 6);
	if (path % 6 == 4)
		descend(path / 6);
	if (path % 6 == 5)
		descend(path / 6);
}

OPAQUE void walk(long path)
{
	descend(path);
}

OPAQUE void enter(long path, int depth)
{
	if (depth)
		enter(path, depth - 1);
	else
		walk(path); // enter
}

int main(int argc, char **argv)
{
	for (long path = 0; argc > 1 && path < std::atol(argv[1]); path++)
		enter(path, 10);
	kept = new Node;                              // node
	std::vector<char, Pool<char>> letters(40008); // letters
	parse();
	draw(nullptr);
}
