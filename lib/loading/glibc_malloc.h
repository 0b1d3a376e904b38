/* glibc_malloc.h: hooks of glibc's allocator, for a process whose malloc is another one. A library that was
 * loaded with RTLD_DEEPBIND uses glibc's all the same. Threads: the hooks in any; hl_glibc_malloc_hook only
 * inside dlopen. */
#ifndef HL_LOADING_GLIBC_MALLOC_H
#define HL_LOADING_GLIBC_MALLOC_H

/* The hook that counts a call of this name and passes it to glibc. NULL if the name is not of malloc's
 * family, or if glibc's function calls the process's malloc, as strdup and reallocarray do. */
void *hl_glibc_malloc_hook(const char *name);

#endif
