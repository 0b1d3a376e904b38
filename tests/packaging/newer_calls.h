/* What the test programs call, and glibc 2.17 lacks. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static __inline__ int memfd_create(const char *name, unsigned flags)
{
	enum { NUMBER_ON_X86_64 = 319 };

	return (int)syscall(NUMBER_ON_X86_64, name, flags);
}

static __inline__ void *reallocarray(void *block, size_t count, size_t size)
{
	size_t total;

	if (!__builtin_mul_overflow(count, size, &total))
		return realloc(block, total);
	errno = ENOMEM;
	return NULL;
}
