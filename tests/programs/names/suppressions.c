/* Has its own suppressions, in one of several forms. */
#include <stdlib.h>

void *volatile sink;

const char *__lsan_default_suppressions(void)
{
#if defined(ARRAY)
	static const char rules[] = "leak:known_leak\n";
	return rules;
#elif defined(VARIABLE)
	static char rules[] = "leak:known_leak\n";
	sink = rules;
	return rules;
#elif defined(COMPUTED)
	return sink ? "leak:known_leak\n" : "leak:main\n";
#else
	return "leak:known_leak\n";
#endif
}

__attribute__((noinline)) void known_leak(void)
{
	sink = malloc(1000);
}

int main(void)
{
	known_leak();
	return 0;
}
