// Functions of every kind that has to be named, each holding a known number of blocks.
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define KEEP __attribute__((noinline))
#define INLINE inline __attribute__((always_inline))

void *volatile sink;

namespace shop
{
struct Order {
	char text[1000];
	KEEP static void *operator new(std::size_t size)
	{
		return sink = std::malloc(size);
	}
};

template <class Item> struct Shelf {
	std::vector<Item> items;
	KEEP void stock(std::size_t count)
	{
		items.reserve(count); // line of stock
		sink = items.data();
	}
};

namespace
{
INLINE void hidden(const Order *, unsigned long size)
{
	sink = std::malloc(size); // line of hidden
}
} // namespace

KEEP void index_names(std::map<int, std::string> &names)
{
	for (int i = 0; i < 1000; i++)
		names.emplace(i, std::string(200, 'x')); // line of index_names
}
} // namespace shop

extern "C" KEEP void plain_c(int size)
{
	shop::hidden(nullptr, size); // line of plain_c
	sink = nullptr;
}

int main(int argc, char **)
{
	auto *shelf = new shop::Shelf<double>;
	std::map<int, std::string> names;

	shelf->stock(1000000 * argc); // line of main
	shop::index_names(names);
	plain_c(5000 * argc);
	sink = new shop::Order;
	return 0;
}
