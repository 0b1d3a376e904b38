/* Preloaded in place of libheapline.so. At every allocation it compares heapline's stack with that of glibc's
 * backtrace(), which libgcc unwinds. A recognised's number is a hash of the stack that it was made for. At
 * exit it prints the counts. */
#include "base/memory.h"
#include "base/program.h"
#include "unwind/stack.h"

#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEPTH = 256, OWN_FRAMES = 4 };

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

static __thread struct hl_stack stack __attribute__((tls_model("initial-exec")));
static __thread bool is_busy __attribute__((tls_model("initial-exec")));
static bool is_ready;
static unsigned long stacks, frames, signatures, differences;

static struct {
	const void *maps[1024];
	unsigned count;
} watched;

static bool watch(const struct hl_loaded_module *module)
{
	watched.maps[watched.count++ % 1024] = module->object.map;
	return true;
}

static bool agrees(const struct hl_level *top, void *const *expected, long count)
{
	long depth = top ? top - stack.levels : -1;

	if (depth != HL_MIN(count, DEPTH) || (stack.levels->frame == HL_FRAME_CUT) != (count > DEPTH))
		return false;
	/* A hash that was carried over must be the one that the frames give. */
	uint64_t hash = stack.levels->hash;
	for (long i = 1; i <= depth; i++) {
		hash = hl_stack_hash(hash, stack.levels[i].frame);
		if (stack.levels[i].pc != (uintptr_t)expected[depth - i] || stack.levels[i].hash != hash)
			return false;
	}
	return true;
}

static uint32_t number_of(void *const *addresses, long count)
{
	uint64_t hash = 0;

	for (long i = 0; i < count; i++)
		hash = hl_map_key(hash ^ (uintptr_t)addresses[i]);
	return (uint32_t)hash | 1;
}

static __attribute__((noinline)) void *compare(void *block, const struct hl_hook_frame *hook)
{
	void *expected[OWN_FRAMES + DEPTH + 1];
	int first = 0;

	if (!is_ready || is_busy)
		return block;
	is_busy = true;
	if (!stack.levels) {
		hl_stack_init(&stack, hl_memory_map(hl_stack_memory_size(DEPTH)), DEPTH);
		hl_stack_adopt(&stack);
		stack.signatures.countdown = 0;
	}
	const struct hl_signature *known =
		hl_signatures_find(&stack.signatures, hl_stack_key(&stack, hook, NULL), hook);
	uint32_t recognised = known ? known->value : 0;
	const struct hl_level *top = hl_stack_capture(&stack, hook);
	int count = backtrace(expected, OWN_FRAMES + DEPTH + 1);
	while (first < count && (uintptr_t)expected[first] != hook->return_address)
		first++;
	HL_ATOMIC_ADD(stacks, 1);
	HL_ATOMIC_ADD(frames, (unsigned long)(count - first));
	HL_ATOMIC_ADD(signatures, recognised != 0);
	uint32_t number = number_of(expected + first, count - first);
	if (top && !recognised)
		hl_stack_offer(&stack, hook, NULL, number);
	if ((!agrees(top, expected + first, count - first) || (recognised && recognised != number)) &&
	    HL_ATOMIC_ADD(differences, 1) == 1) {
		backtrace_symbols_fd(expected + first, count - first, 2);
		for (; top && top > stack.levels; top--)
			dprintf(2, "heapline has %#lx\n", top->pc);
	}
	is_busy = false;
	return block;
}

#define COMPARED(call) \
	void *result = compare(call, HL_HOOK_FRAME); \
	HL_NO_TAIL_CALL(); \
	return result

void *malloc(size_t size)
{
	COMPARED(__libc_malloc(size));
}

void *calloc(size_t count, size_t size)
{
	COMPARED(__libc_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
	COMPARED(__libc_realloc(block, size));
}

void free(void *block)
{
	for (unsigned i = 0; block && i < HL_MIN(watched.count, 1024); i++)
		if (watched.maps[i] == block)
			hl_rules_forget(block);
	__libc_free(block);
}

__attribute__((constructor)) static void start(void)
{
	void *address;

	backtrace(&address, 1);
	hl_program_read();
	hl_rules_init(watch);
	if (!HL_CPU_UNWINDS)
		hl_stack_prepare();
	is_ready = true;
}

__attribute__((destructor)) static void finish(void)
{
	is_ready = false;
	dprintf(2, "compared %lu stacks, %lu frames, %lu differ, %lu by a signature\n", stacks, frames,
	        differences, signatures);
}
