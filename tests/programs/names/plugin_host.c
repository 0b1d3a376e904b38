/* plugin_host HOW LIBRARY...: loads each library and calls its enter_plugin. HOW says what happens in
 * between: nothing; stop; unlink; or wait, for a line of input, and again at the end. With memfd, the library
 * is loaded from memory. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void *load_from_memory(const char *path)
{
	int file = open(path, O_RDONLY), memory = memfd_create("plugin", 0);
	char name[32];

	while (sendfile(memory, file, NULL, 1 << 20) > 0)
		continue;
	snprintf(name, sizeof name, "/proc/self/fd/%d", memory);
	void *library = dlopen(name, RTLD_NOW);
	close(memory);
	close(file);
	return library;
}

static void wait_for_line(void)
{
	puts("waiting");
	fflush(stdout);
	getchar();
}

int main(int argc, char **argv)
{
	int waits = strcmp(argv[1], "wait") == 0;

	for (int i = 2; i < argc; i++) {
		void *library =
			strcmp(argv[1], "memfd") == 0 ? load_from_memory(argv[i]) : dlopen(argv[i], RTLD_NOW);
		if (!library || (strcmp(argv[1], "unlink") == 0 && unlink(argv[i]) != 0))
			return 1;
		if (strcmp(argv[1], "stop") == 0)
			return 0;
		if (waits)
			wait_for_line();
		((void (*)(void))dlsym(library, "enter_plugin"))();
	}
	if (waits)
		wait_for_line();
	return 0;
}
