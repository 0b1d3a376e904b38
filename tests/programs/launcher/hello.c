/* Allocates a little, says whether exec gave it privileges, and exits with 3. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

int main(void)
{
	char *text;

	if (asprintf(&text, "hello, secure=%lu", getauxval(AT_SECURE)) < 0)
		return 1;
	puts(text);
	free(text);
	return 3;
}
