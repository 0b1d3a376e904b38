/* What the test programs call, and glibc 2.17 lacks. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static __inline__ int memfd_create(const char *name, unsigned flags)
{
	enum { NUMBER_ON_X86_64 = 319 };

	return (int)syscall(NUMBER_ON_X86_64, name, flags);
}

/* A macro, so that stacks have no frame for it. */
#define reallocarray(block, count, size) \
	__extension__({ \
		size_t total_; \
		__builtin_mul_overflow(count, size, &total_) ? (errno = ENOMEM, NULL) \
							     : realloc(block, total_); \
	})
