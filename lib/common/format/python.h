/* python.h: what a profile says of the CPython in its process. */
#ifndef HL_COMMON_FORMAT_PYTHON_H
#define HL_COMMON_FORMAT_PYTHON_H

#include "common/sys/strbuf.h"

/* The minor versions of Python 3 that heapline reads. */
enum { HL_PYTHON_OLDEST = 9, HL_PYTHON_NEWEST = 15 };

/* Which of Python's allocators was asked for a block. */
enum hl_domain { HL_DOMAIN_NONE, HL_DOMAIN_RAW, HL_DOMAIN_MEM, HL_DOMAIN_OBJ, HL_DOMAIN_COUNT };

/* The function of importlib that is on the stack while a module is first imported. */
#define HL_PYTHON_IMPORTER "_find_and_load"

/* Whose code a function is. */
enum hl_origin {
	HL_ORIGIN_OWN,
	HL_ORIGIN_STRING, /* it has no file: `python -c`, exec and the prompt */
	HL_ORIGIN_PACKAGE,
	HL_ORIGIN_STANDARD,
	HL_ORIGIN_LAUNCHER, /* the few lines that start an installed program */
	HL_ORIGIN_COUNT,
};

/* Among the Python frames of a stack, the innermost one with the highest priority takes the blame. */
enum hl_blame_priority {
	HL_PRIORITY_NATIVE,
	HL_PRIORITY_INTERPRETER, /* stands for the interpreter's own code */
	HL_PRIORITY_PTH_LINE,    /* a line of a .pth file, which has no file name to show */
	HL_PRIORITY_STANDARD,
	HL_PRIORITY_LAUNCHER,
	HL_PRIORITY_PACKAGE,
	HL_PRIORITY_STRING,
	HL_PRIORITY_OWN,
};

/* `origin` is an enum hl_origin, or an unknown value from a later version of heapline. */
enum hl_blame_priority hl_python_priority(uint64_t origin);

struct hl_function_entry {
	uint32_t name, file; /* strings */
	uint32_t origin;     /* enum hl_origin */
};

/* Longer names and paths are cut, and end with "...". */
enum { HL_PYTHON_NAME_SIZE = 4096 };

enum hl_python_trouble {
	HL_PYTHON_FINE,
	/* With the next five, stacks are native. */
	HL_PYTHON_OTHER_VERSION,
	HL_PYTHON_PRERELEASE,
	HL_PYTHON_FREE_THREADED, /* only in the profiles of earlier versions */
	HL_PYTHON_OTHER_BUILD,
	HL_PYTHON_NO_SYMBOLS,
	/* With the next two, small objects are not counted. */
	HL_PYTHON_OTHER_ALLOCATOR,
	HL_PYTHON_PRINTS_STATISTICS,
};

#define HL_SECOND_PYTHON "Python was loaded twice. The second gets native stacks, and its arenas are mappings"

/* A version is laid out as in sys.hexversion. */
void hl_python_add_version(struct hl_strbuf *text, uint32_t version);

/* Adds a sentence, without its full stop, that explains an enum hl_python_trouble. */
void hl_python_describe(struct hl_strbuf *text, uint32_t version, uint32_t trouble);

enum hl_origin hl_python_origin(const char *function, const char *file);

#endif
