/* printf that allocates nothing, so that a program's totals are its own calls alone. */
#ifndef EXACT_PRINT_H
#define EXACT_PRINT_H

#include "cases/case.h"

#define PRINT(...) \
	do { \
		char line[256]; \
		int length = snprintf(line, sizeof line, __VA_ARGS__); \
		CHECK(write(1, line, (size_t)length) == length); \
	} while (0)

#endif
