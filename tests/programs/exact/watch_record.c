/* Grows to 40 MiB in small steps. After each it prints the bytes that it holds and the last line of run.csv.
 */
#include "exact/print.h"

#include <fcntl.h>
#include <malloc.h>

static const char *last_line_of_record(void)
{
	static char text[1024];
	int fd = open("run.csv", O_RDONLY);

	if (fd < 0)
		return "none";
	ssize_t length = read(fd, text, sizeof text);
	CHECK(length > 0 && text[length - 1] == '\n');
	close(fd);
	text[length - 1] = '\0';
	return strrchr(text, '\n') + 1;
}

int main(void)
{
	for (size_t held = 0; held < 40 << 20;) {
		held += malloc_usable_size(malloc(50000));
		PRINT("%zu %s\n", held, last_line_of_record());
	}
	return 0;
}
