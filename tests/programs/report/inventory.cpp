// Long names that start alike, a deep stack, a thread, a mapping, and memory that a library of its own holds.
// Sizes are 8 more than a multiple of 16, and below the threshold for mmap, so they are also the usable ones.
#include <cstdlib>
#include <sys/mman.h>
#include <thread>
#include <vector>

void *volatile kept;

#ifdef AS_LIBRARY
extern "C" void fill_plugin()
{
	kept = malloc(60008);
}
#else
extern "C" void fill_plugin();

namespace shop
{
struct Inventory {
	std::vector<char> *products, *suppliers;

	void load_products_from_catalogue()
	{
		products = new std::vector<char>(100008); // products
	}

	void load_suppliers_from_catalogue()
	{
		suppliers = new std::vector<char>(80008); // suppliers
	}

	void load_prices()
	{
		kept = malloc(40008);                                                         // cheap
		kept = malloc(50008);                                                         // dear
		kept = mmap(nullptr, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); // maps
	}
};
} // namespace shop

static void descend(int levels)
{
	if (levels)
		descend(levels - 1);
	else
		kept = malloc(70008); // deepest
}

int main()
{
	shop::Inventory inventory;

	inventory.load_products_from_catalogue();
	inventory.load_suppliers_from_catalogue();
	inventory.load_prices();
	descend(60);
	fill_plugin();
	std::thread([] { kept = malloc(3000); }).join();
}
#endif
