/* Included before each file of the tests' own build of the hooks. */
#ifndef TEST_PATHS_COUNTERS_H
#define TEST_PATHS_COUNTERS_H

void count_path(const char *path);

#define HL_COUNT_FOR_TESTS(path) count_path(path)

#endif
