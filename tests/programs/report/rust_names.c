/* Has the symbols of a Rust program, in both manglings, so that the test needs no Rust compiler. */
#include <stdlib.h>

void *volatile sink;

void grow(size_t size) __asm__("_ZN5alloc7raw_vec11finish_grow17h0123456789abcdefE");
void fill(size_t size) __asm__("_RNvNtCs1234_5names5store4fill");

__attribute__((noinline)) void grow(size_t size)
{
	sink = malloc(size);
}

__attribute__((noinline)) void fill(size_t size)
{
	grow(size);
	sink = NULL;
}

int main(void)
{
	fill(8000000);
	return 0;
}
