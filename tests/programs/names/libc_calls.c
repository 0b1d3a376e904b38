/* Allocates through the C library, OpenMP and wrappers. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noinline))

enum { SIZE = 1000000 };

static char text[SIZE];
void *volatile sink;

KEEP void *safe_malloc(size_t size)
{
	return sink = malloc(size);
}

KEEP void *xmallocz(size_t size)
{
	return sink = safe_malloc(size + 1);
}

KEEP void copy(void)
{
	sink = strdup(text); /* blamed: copy */
}

KEEP void format(void)
{
	char *result;

	if (asprintf(&result, "%s!", text) > 0) /* blamed: format */
		sink = result;
}

KEEP void read_line(void)
{
	FILE *file = fmemopen(text, SIZE, "r");
	char *line = NULL;
	size_t size;

	if (getline(&line, &size, file) > 0) /* blamed: read_line */
		sink = line;
}

KEEP void open_files(void)
{
	for (int i = 0; i < 500; i++)
		sink = fopen("/dev/null", "r"); /* blamed: open_files */
}

KEEP void test_malloc(void)
{
	sink = xmallocz(SIZE); /* blamed: test_malloc */
}

KEEP void from_openmp(void)
{
	sink = omp_alloc(SIZE, omp_default_mem_alloc); /* blamed: from_openmp */
}

int main(void)
{
	memset(text, 'x', SIZE - 1);
	copy();
	format();
	read_line();
	open_files();
	test_malloc();
	from_openmp();
#pragma omp parallel num_threads(2)
	sink = NULL;
	return 0;
}
