/* Runs Python twice. With an argument, it loads that library for each time, and unloads it again. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef LOADS
static void (*Py_Initialize)(void), (*Py_Finalize)(void);
static int (*PyRun_SimpleString)(const char *source);
#else
void Py_Initialize(void), Py_Finalize(void);
int PyRun_SimpleString(const char *source);
#endif

void *volatile held;

__attribute__((noinline)) static void own_block(size_t size)
{
	held = malloc(size);
}

static void run_python(const char *library, int round)
{
	char source[200];

#ifdef LOADS
	void *python = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
	Py_Initialize = dlsym(python, "Py_Initialize");
	Py_Finalize = dlsym(python, "Py_Finalize");
	PyRun_SimpleString = dlsym(python, "PyRun_SimpleString");
#endif
	(void)library;
	snprintf(source, sizeof source,
	         "def round_%d():\n"
	         "    return [str(number) for number in range(100, 50100)]\n"
	         "print(len(round_%d()))\n",
	         round, round);
	Py_Initialize();
	own_block(300001);
	PyRun_SimpleString(source);
	Py_Finalize();
#ifdef LOADS
	dlclose(python);
#endif
}

int main(int argc, char **argv)
{
	for (int round = 1; round <= 2; round++) {
		run_python(argv[argc - 1], round);
		own_block(300002);
	}
	return 0;
}
