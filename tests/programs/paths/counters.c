/* Makes libheapline.so count how often each slower path runs. With GENERAL_ONLY set, it has no fast paths. */
#include "tests/programs/paths/counters.h"

#include "common/sys/strbuf.h"
#include "control/paths.h"
#include "control/start.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

HL_EXPORT void heapline_print_paths(void);

static const char *const paths[] = { "plain", "general", "walk", "cell cache miss" };
static unsigned long counts[sizeof paths / sizeof *paths];

void count_path(const char *path)
{
	for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
		if (strcmp(path, paths[i]) == 0)
			HL_ATOMIC_ADD(counts[i], 1);
}

/* One line of JSON, with the counts since the last call. stdio would allocate. */
void heapline_print_paths(void)
{
	char line[256];
	struct hl_strbuf text = HL_TEXT(line);

	for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
		hl_strbuf_format(&text, "%s\"%s\": %lu", i ? ", " : "{", paths[i], counts[i]);
	hl_strbuf_add(&text, "}\n");
	if (write(1, line, text.length) < 0)
		abort();
	memset(counts, 0, sizeof counts);
}

static __attribute__((constructor)) void choose_paths(void)
{
	hl_start();
	if (getenv("GENERAL_ONLY"))
		hl_paths_add_feature(HL_FEATURE_GENERAL_ONLY);
}
