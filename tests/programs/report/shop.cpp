// A small STL program. sort_scratch is inlined, and holds 20,000,000 bytes: most of the peak.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

struct Order {
	std::string note;
	double prices[8];
};

template <typename Key> struct Cache {
	std::unordered_map<Key, std::vector<double>> entries;

	__attribute__((noinline)) void put(const Key &key, double value)
	{
		entries[key].push_back(value); // put
	}
};

static void *volatile kept;

__attribute__((noinline)) void load_orders(std::vector<std::shared_ptr<Order>> &orders)
{
	for (int i = 0; i < 20000; i++) {
		orders.push_back(std::make_shared<Order>());
		orders.back()->note.assign(200, 'x');
	}
}

__attribute__((noinline)) void build_index(std::map<std::string, int> &index)
{
	for (int i = 0; i < 20000; i++)
		index["a rather long key " + std::to_string(i)] = i;
}

static inline __attribute__((always_inline)) void sort_scratch()
{
	std::vector<double> scratch(2500000); // sort_scratch
	std::sort(scratch.begin(), scratch.end());
	kept = scratch.data();
}

__attribute__((noinline)) void log_line()
{
	kept = malloc(1000); // log_line
}

__attribute__((noinline)) void format_line()
{
	kept = malloc(300);
	free(kept);
}

int main()
{
	std::vector<std::shared_ptr<Order>> orders;
	std::map<std::string, int> index;
	Cache<int> cache;

	load_orders(orders);
	build_index(index);
	for (int i = 0; i < 500000; i++)
		cache.put(i % 100, i);
	sort_scratch();
	for (int i = 0; i < 10; i++) {
		log_line();
		format_line();
	}
}
