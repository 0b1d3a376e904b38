/* suite.h: what each unit test file gives to main.c. */
#ifndef HL_TESTS_SUITE_H
#define HL_TESTS_SUITE_H

#include <check.h>

void add_tests(TCase *tests);

#endif
