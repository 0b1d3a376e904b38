/* compiler.h: short names for what the library asks of the compiler. */
#ifndef HL_COMMON_SYS_COMPILER_H
#define HL_COMMON_SYS_COMPILER_H

#include <stdint.h>

#define HL_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define HL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define HL_INLINE static inline __attribute__((always_inline))
#define HL_NOINLINE __attribute__((noinline))
#define HL_COLD __attribute__((noinline, cold))
#define HL_EXPORT __attribute__((visibility("default")))
/* On a variable's declaration, this saves a load from the GOT at each use. */
#define HL_HIDDEN __attribute__((visibility("hidden")))
#define HL_CACHE_LINE __attribute__((aligned(64)))
/* For a static buffer of a page or more. The linker puts those behind all other variables, which then share a
 * few pages. Each page that a process touches costs it a fault, and a build starts thousands of processes. */
#define HL_LARGE_BSS __attribute__((section(".bss.large")))

/* For a variable that another thread, or a reader of the file, may look at meanwhile. */
#define HL_LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define HL_STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELAXED)
#define HL_ACQUIRE(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define HL_PUBLISH(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)
#define HL_ATOMIC_ADD(variable, value) __atomic_add_fetch(&(variable), value, __ATOMIC_RELAXED)
/* Keeps the order that a signal handler, or a kill, can observe. Emits nothing. */
#define HL_KEEP_ORDER() __atomic_signal_fence(__ATOMIC_SEQ_CST)
/* A store and a later load on a fast path, where the other side has the fence. x86 delays a store only
 * briefly, and a fence there is dear. Other processors reorder more freely, but can order the two cheaply. */
#ifdef __x86_64__
#define HL_STORE_FIRST(variable, value) (HL_STORE(variable, value), HL_KEEP_ORDER())
#define HL_LOAD_AFTER(variable) HL_ACQUIRE(variable)
#else
#define HL_STORE_FIRST(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)
#define HL_LOAD_AFTER(variable) __atomic_load_n(&(variable), __ATOMIC_SEQ_CST)
#endif
/* Adds to a 64-bit word that only this thread writes. Compilers take three instructions for it. */
#ifdef __x86_64__
#define HL_ADD_OWN(variable, value) __asm__("addq %1, %0" : "+m"(variable) : "er"((int64_t)(value)) : "cc")
#else
#define HL_ADD_OWN(variable, value) HL_STORE(variable, (variable) + (value))
#endif
/* A reader of the file sees earlier stores before later ones. Emits nothing on x86. */
#define HL_ORDER_STORES() __atomic_thread_fence(__ATOMIC_RELEASE)
/* After a call: keeps the caller's frame on the stack during it. */
#define HL_NO_TAIL_CALL() __asm__ volatile("")
/* In a rare branch: keeps it a branch, where a conditional move would cost the usual case more. */
#define HL_KEEP_BRANCH() __asm__ volatile("")
/* The compiler forgets what it knew of a variable. */
#define HL_OPAQUE(variable) __asm__("" : "+r"(variable))

#define HL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HL_MAX(a, b) ((a) > (b) ? (a) : (b))
#define HL_ROUND_UP(value, step) (((value) + (step)-1) / (step) * (step))

#endif
