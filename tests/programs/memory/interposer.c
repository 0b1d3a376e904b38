/* Preloaded behind libheapline.so: another library that hooks mmap, and builds one spelling on the other. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *mmap64(void *address, size_t size, int access, int flags, int fd, off64_t offset)
{
	if (write(1, "mmap64\n", 7) < 0)
		return MAP_FAILED;
	return (void *)syscall(SYS_mmap, address, size, access, flags, fd, offset);
}

void *mmap(void *address, size_t size, int access, int flags, int fd, off_t offset)
{
	return mmap64(address, size, access, flags, fd, offset);
}
