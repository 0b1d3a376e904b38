// Allocates through the C++ library, from functions whose names come close to a runtime's.
#include <cstdlib>
#include <functional>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#define KEEP __attribute__((noinline))

void *volatile sink;

struct Key {
	std::size_t size;
};

template <class Item> struct PoolAllocator {
	using value_type = Item;
	KEEP Item *allocate(std::size_t count)
	{
		return static_cast<Item *>(sink = std::malloc(count * sizeof(Item)));
	}
	void deallocate(Item *, std::size_t)
	{
	}
	bool operator==(const PoolAllocator &) const
	{
		return true;
	}
};

template <> struct std::hash<Key> {
	KEEP std::size_t operator()(const Key &key) const
	{
		sink = std::malloc(key.size); // blamed: std::hash<>::operator()
		return key.size;
	}
};

namespace core
{
KEEP void text(std::size_t size)
{
	sink = new std::string(size, 'x'); // blamed: core::text
}

KEEP void stream(std::size_t size)
{
	auto *out = new std::ostringstream;
	for (std::size_t i = 0; i < size / 10; i++)
		*out << "0123456789"; // blamed: core::stream
	sink = out;
}
} // namespace core

namespace alloc
{
KEEP void table(std::size_t size)
{
	auto *map = new std::unordered_map<int, int>;
	map->reserve(size / 8); // blamed: alloc::table
	sink = map;
}

KEEP void pooled(std::size_t size)
{
	sink = new std::vector<char, PoolAllocator<char>>(size); // blamed: alloc::pooled
}
} // namespace alloc

struct SeatAllocator {
	KEEP static void allocate(const Key &key)
	{
		sink = new char[key.size]; // blamed: SeatAllocator::allocate
	}
};

int main(int argc, char **)
{
	const std::size_t size = 1000000 * argc;
	static Key key;

	key.size = size;
	sink = &key;
	core::text(size);
	core::stream(size);
	alloc::table(size);
	alloc::pooled(size);
	SeatAllocator::allocate(key);
	return std::hash<Key>()(key) != size;
}
