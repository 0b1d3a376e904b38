#include "unwind/libunwind.h"

#include "base/descriptors.h"
#include "base/say.h"
#include "base/symbols.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "unwind/addresses.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>

typedef int list_function(void **addresses, int capacity);

static struct {
	list_function *list; /* set last; NULL if libunwind is not to be used */
	struct hl_object code, loader;
	struct {
		int fd;
		struct hl_file_id file; /* none if libunwind did not open it */
	} pipe_ends[2];
} unwinder;

/* RTLD_LOCAL, because libunwind also defines the functions that throw exceptions. Before glibc 2.34, only a
 * program that links libdl has dlopen. */
static list_function *open_library(void)
{
	void *(*open)(const char *, int) = hl_symbol_next("dlopen").address;
	void *(*find)(void *, const char *) = hl_symbol_next("dlsym").address;
	char *(*take_error)(void) = hl_symbol_next("dlerror").address;

	if (!open || !find) {
		open = hl_symbol_next("__libc_dlopen_mode").address;
		find = hl_symbol_next("__libc_dlsym").address;
	}
	void *library = open && find ? open("libunwind.so.8", RTLD_NOW | RTLD_LOCAL) : NULL;
	list_function *list = library ? find(library, "unw_backtrace") : NULL;
	/* The first dlerror takes the message, and the second frees it. */
	while (!list && take_error && take_error())
		continue;
	return list;
}

/* libunwind's first call opens a pipe, through which it tests addresses. The low descriptors are filled
 * meanwhile, so that the program still gets the numbers that it would have got. */
static bool start(list_function *list)
{
	int fd = hl_sys_open("/", O_PATH), filler = fd, next = 0;
	uint64_t taken = 0;
	void *addresses[4];

	for (; fd >= 0 && fd < HL_HIGH_DESCRIPTOR; fd = (int)HL_SYS(SYS_fcntl, filler, F_DUPFD_CLOEXEC, 0))
		taken |= (uint64_t)1 << fd;
	hl_sys_close(fd);
	for (int end = 0; end < 2; end++) {
		while (HL_SYS(SYS_fcntl, next, F_GETFD) >= 0)
			next++;
		unwinder.pipe_ends[end].fd = next++;
	}
	bool works = fd >= 0 && list(addresses, sizeof addresses / sizeof *addresses) > 1;
	for (int end = 0; end < 2; end++)
		unwinder.pipe_ends[end].file = hl_file_id_of(unwinder.pipe_ends[end].fd);
	for (; taken; taken &= taken - 1)
		hl_sys_close(__builtin_ctzll(taken));
	return works;
}

void hl_libunwind_load(void)
{
	hl_tls.is_in_libunwind = true;
	list_function *list = open_library();
	if (!list)
		hl_notice_post("cannot load libunwind.so.8" HL_OWN_UNWINDER);
	else if (!hl_object_find((uintptr_t)list, &unwinder.code) ||
	         !hl_object_find(_r_debug.r_brk, &unwinder.loader) || !start(list))
		hl_notice_post("libunwind does not work" HL_OWN_UNWINDER);
	else
		HL_PUBLISH(unwinder.list, list);
	hl_tls.is_in_libunwind = false;
}

void hl_libunwind_abandon(const char *notice)
{
	if (__atomic_exchange_n(&unwinder.list, NULL, __ATOMIC_RELAXED))
		hl_notice_post(notice);
}

bool hl_libunwind_holds(uintptr_t address)
{
	return hl_object_holds(&unwinder.code, address);
}

/* libunwind would read from and write to whatever has taken the pipe's place. */
static bool has_its_pipe(void)
{
	for (int end = 0; end < 2; end++) {
		struct hl_file_id file = unwinder.pipe_ends[end].file;
		if (file.inode && !hl_file_id_equal(hl_file_id_of(unwinder.pipe_ends[end].fd), file))
			return false;
	}
	return true;
}

static int list_uncounted(void **addresses, int capacity)
{
	list_function *list = HL_ACQUIRE(unwinder.list);

	if (!list)
		return 0;
	if (!has_its_pipe()) {
		hl_libunwind_abandon("the program closed libunwind's pipe" HL_OWN_UNWINDER);
		return 0;
	}
	/* libunwind calls read and write, which are cancellation points. Signals are blocked, or a handler's
	 * allocations would go uncounted. */
	uint64_t all = UINT64_MAX, mask;
	int cancel_state;
	HL_SYS(SYS_rt_sigprocmask, SIG_BLOCK, &all, &mask, sizeof mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	uintptr_t guard = hl_guard_set(HL_GUARD_UNCOUNTED);
	hl_tls.is_in_libunwind = true;
	int count = list(addresses, capacity);
	hl_tls.is_in_libunwind = false;
	hl_guard_restore(guard);
	pthread_setcancelstate(cancel_state, NULL);
	HL_SYS(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
	return count;
}

struct hl_level *hl_libunwind_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	/* libunwind needs the loader's lists and thread-local storage, which the loader may be changing. */
	if (hl_object_holds(&unwinder.loader, hook->return_address))
		return hl_stack_capture(stack, hook);
	/* libunwind's list has no frame sizes, which the deepest stack needs. */
	if (hl_bounds_is_deeper(&stack->bounds, hl_hook_sp(hook)))
		hl_stack_capture(stack, hook);
	struct hl_level *top = hl_addresses_capture(stack, hook, list_uncounted);
	return top ? top : hl_stack_capture(stack, hook);
}
