/* Preloaded, it gives the machine a name that is long enough to search binary files for. */
#include <dlfcn.h>
#include <stdarg.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

long syscall(long number, ...)
{
	long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	long words[6];
	va_list list;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	long result = next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
	if (number == SYS_uname)
		memcpy(((struct utsname *)words[0])->nodename, "classified-node", sizeof "classified-node");
	return result;
}
