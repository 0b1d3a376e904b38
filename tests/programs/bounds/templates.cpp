// templates COUNT: a parser with no end of stacks. Without optimisation, its lines are far from malloc.
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace
{

unsigned long seed;
std::map<std::string, std::vector<int>> defaults;

void value(int depth);

void list(int depth)
{
	std::vector<std::string> items;
	items.push_back("a string that is too long to be stored in place");
	value(depth);
}

void table(int depth)
{
	std::map<std::string, std::vector<int>> copy = defaults;
	copy["one more key that is long enough"].push_back(depth);
	std::function<void(int)> next = value;
	next(depth);
}

void pair(int depth)
{
	value(depth);
	value(depth);
}

void value(int depth)
{
	seed = seed * 6364136223846793005UL + 1442695040888963407UL;
	switch (depth == 12 ? 0 : (seed >> 33) % 4) {
	case 1:
		return list(depth + 1);
	case 2:
		return table(depth + 1);
	case 3:
		return pair(depth + 1);
	}
}

} // namespace

int main(int, char **argv)
{
	for (int i = 0; i < 5; i++)
		defaults[std::to_string(i)].push_back(i);
	for (long i = atol(argv[1]); i > 0; i--)
		value(0);
}
