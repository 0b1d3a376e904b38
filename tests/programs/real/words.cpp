// Ordinary use of the standard library: containers, strings, streams and an exception.
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <unordered_set>
#include <vector>

static size_t count_words()
{
	std::map<std::string, std::vector<std::shared_ptr<std::string>>> groups;
	std::unordered_set<std::string> seen;

	for (int i = 0; i < 3000; i++) {
		std::ostringstream word;
		word << "a word too long for the small string buffer " << i * 7919 % 1000;
		groups[std::to_string(i % 37)].push_back(std::make_shared<std::string>(word.str()));
		seen.insert(word.str());
	}
	return groups.size() + seen.size();
}

int main()
{
	try {
		throw std::runtime_error(std::to_string(count_words()));
	} catch (const std::exception &error) {
		std::cout << error.what() << '\n';
	}
}
