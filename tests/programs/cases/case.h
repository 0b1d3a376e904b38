/* Shared by all cases: checks, optimiser barriers and a small allocation workload. */
#ifndef CASE_H
#define CASE_H

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* FRAME: a function that keeps its own stack frame and its plain, unmangled name. A STATIC_FRAME is static,
 * and also keeps its frame during its last call. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#define STATIC_FRAME static OPAQUE __attribute__((disable_tail_calls))
#else
#define OPAQUE __attribute__((noipa))
#define STATIC_FRAME static OPAQUE __attribute__((optimize("no-optimize-sibling-calls")))
#endif
#ifdef __cplusplus
#define FRAME extern "C" OPAQUE
#else
#define FRAME OPAQUE
#endif

/* KEEP makes a pointer look used. NO_TAIL after a call keeps the caller on the stack. */
#define KEEP(p) __asm__ volatile("" : : "r"(p) : "memory")
#define NO_TAIL() __asm__ volatile("" : : : "memory")

#define CHECK(cond) \
	do { \
		if (!(cond)) { \
			dprintf(1, "FAIL %s:%d: %s\n", __FILE__, __LINE__, #cond); \
			_exit(1); \
		} \
	} while (0)

/* Leaks one block from the enclosing function. */
#define LEAK(size) \
	do { \
		void *leaked = malloc(size); \
		KEEP(leaked); \
		if (!leaked) \
			CHECK(!"out of memory"); \
	} while (0)

/* Allocates and frees `count` blocks of mixed sizes. */
static OPAQUE __attribute__((unused)) void churn(int count)
{
	for (int i = 0; i < count; i++) {
		void *p = malloc(16 + (size_t)(i % 61) * 40);
		KEEP(p);
		CHECK(p);
		free(p);
	}
}

/* Thread body: allocates until the int at `stop` becomes nonzero. */
static inline void *churn_until(void *stop)
{
	while (!__atomic_load_n((int *)stop, __ATOMIC_RELAXED))
		churn(61);
	return NULL;
}

static inline void set_flag(int *flag)
{
	__atomic_store_n(flag, 1, __ATOMIC_RELAXED);
}

static inline void expect_exit(pid_t pid, int code)
{
	int status;
	CHECK(pid > 0 && waitpid(pid, &status, 0) == pid);
	CHECK(WIFEXITED(status) && WEXITSTATUS(status) == code);
}

/* Absolute path of `name` beside this program, or of the program itself if NULL. */
static inline char *own_path(char out[PATH_MAX], const char *name)
{
	ssize_t n = readlink("/proc/self/exe", out, PATH_MAX - 128);
	CHECK(n > 0);
	out[n] = 0;
	if (name)
		strcpy(strrchr(out, '/') + 1, name);
	return out;
}

/* `size` usable bytes with an inaccessible page on either side. */
static inline char *guarded_stack(size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *p = (char *)mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(p != MAP_FAILED && mprotect(p + page, size, PROT_READ | PROT_WRITE) == 0);
	return p + page;
}

static inline int ok(void)
{
	CHECK(write(1, "ok\n", 3) == 3);
	return 0;
}

#endif
