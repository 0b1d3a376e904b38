/* Leaks of known sizes, beside all that the C library keeps for itself. argv[1] is leaks_plugin.c, built. */
#include <dlfcn.h>
#include <locale.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void *volatile lost;

#define LEAKER(name, size) \
	__attribute__((noinline)) void name(void) \
	{ \
		lost = malloc(size); \
		lost = NULL; \
	}

LEAKER(cache_fill, 1000)
LEAKER(cache_fill_again, 2008)
LEAKER(parse_line, 4008)

__attribute__((noinline)) void read_config(void)
{
	parse_line();
	lost = NULL;
}

#ifdef EMBEDDED
const char *__lsan_default_suppressions(void)
{
	return EMBEDDED;
}
#endif

static ssize_t on_write(void *cookie, const char *bytes, size_t size)
{
	(void)cookie, (void)bytes;
	lost = strdup("in a stream's callback");
	return (ssize_t)size;
}

static int use_the_runtime(const char *plugin)
{
	FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){ .write = on_write });
	time_t now = 0;

	fputs("text", stream);
	fclose(stream);
	setlocale(LC_ALL, "C.UTF-8");
	printf("%d %d\n", localtime(&now)->tm_year, getpwuid(0) != NULL);
	return !dlopen(plugin, RTLD_NOW);
}

int main(int argc, char **argv)
{
	cache_fill();
	cache_fill_again();
	read_config();
	return argc > 1 ? use_the_runtime(argv[1]) : 0;
}
