/* A pthread key's destructor cannot tell that a thread has ended: the thread may allocate in later
 * destructors, and glibc frees after the last. So a new thread asks the kernel about a few others instead. */
#include "track/thread.h"

#include "base/memory.h"
#include "base/symbols.h"
#include "base/tls.h"
#include "common/sys/sys.h"

enum { PROBES = 8 };

struct hl_thread hl_shared_thread;
struct hl_threads hl_threads HL_CACHE_LINE = { .first = &hl_shared_thread };

static struct thread_pool {
	struct hl_lock lock;
	struct hl_thread *probe_next;
	uint32_t stack_depth;
	int pid;
} pool;

void hl_threads_reset(uint32_t stack_depth)
{
	const char *flag = hl_threads.single_threaded_flag;

	if (!flag)
		flag = hl_symbol_first("__libc_single_threaded").address;
	hl_shared_thread = (struct hl_thread){ 0 };
	hl_threads = (struct hl_threads){ .first = &hl_shared_thread, .single_threaded_flag = flag };
	pool = (struct thread_pool){ .stack_depth = stack_depth, .pid = hl_sys_getpid() };
}

bool hl_thread_has_ended(const struct hl_thread *thread)
{
	return HL_SYS(SYS_tgkill, pool.pid, thread->tid, 0) == -ESRCH;
}

static struct hl_thread *find_ended(void)
{
	/* glibc reuses the stacks of ended threads, and TLS with them. That needs no system call to see. */
	for (struct hl_thread *thread = hl_threads.first; thread->next; thread = thread->next)
		if (thread->tls == &hl_tls)
			return thread;

	for (uint32_t i = 0; i < HL_MIN(hl_threads.count, PROBES); i++) {
		struct hl_thread *thread =
			pool.probe_next && pool.probe_next->next ? pool.probe_next : hl_threads.first;
		pool.probe_next = thread->next;
		if (hl_thread_has_ended(thread))
			return thread;
	}
	return NULL;
}

static struct hl_thread *add_thread(void)
{
	size_t stack_size = pool.stack_depth ? hl_stack_memory_size(pool.stack_depth) : 0;
	/* The spare line keeps the processor from prefetching another thread's counters along with these. */
	struct hl_thread *thread = hl_memory_take(sizeof *thread + stack_size + 64);

	if (!thread)
		return NULL;
	if (stack_size)
		hl_stack_init(&thread->stack, thread + 1, pool.stack_depth);
	thread->next = hl_threads.first;
	HL_STORE(hl_threads.count, hl_threads.count + 1);
	HL_PUBLISH(hl_threads.first, thread);
	return thread;
}

struct hl_thread *hl_threads_attach(void)
{
	if (!hl_lock(&pool.lock))
		return NULL;
	struct hl_thread *thread = find_ended();
	if (!thread)
		thread = add_thread();
	if (thread) {
		thread->tls = &hl_tls;
		thread->tid = (int)HL_SYS(SYS_gettid);
		thread->last_block = NULL;
		thread->measured_for = NULL;
	}
	hl_unlock(&pool.lock);
	if (thread && pool.stack_depth)
		hl_stack_adopt(&thread->stack);
	return thread;
}

struct hl_counts hl_threads_sum(void)
{
	struct hl_counts sum = { 0 };

	for (const struct hl_thread *thread = HL_ACQUIRE(hl_threads.first); thread; thread = thread->next) {
		sum.live += HL_LOAD(thread->live);
		sum.allocs += HL_LOAD(thread->allocs);
		sum.frees += HL_LOAD(thread->frees);
		sum.pooled_blocks += HL_LOAD(thread->pooled_blocks);
	}
	return sum;
}
