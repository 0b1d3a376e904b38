/* guards SCENE WAY: allocates while its own stack has pages that cannot be read. The scene runs on the main
 * thread and on another. WAY says how the pages are made. */
#include <alloca.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define APART static __attribute__((noinline))
#define STAY() __asm__ volatile("" ::: "memory")
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

enum { PAGE = 64 << 10, ROUNDS = 1500, COROUTINES = 4, GUARD_INSTALL = 102 /* Linux 6.13 */ };

static const char *way;
static void *volatile kept;

static void map_over(char *page, int access)
{
	REQUIRE(mmap(page, PAGE, access, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page);
}

/* Where the kernel lacks a way, the raw system call stands in for it. */
static void guard(char *page)
{
	if (strcmp(way, "mmap") == 0)
		map_over(page, PROT_NONE);
	else if (!(strcmp(way, "mprotect") == 0 && mprotect(page, PAGE, PROT_NONE) == 0) &&
	         !(strcmp(way, "munmap") == 0 && munmap(page, PAGE) == 0) &&
	         !(strcmp(way, "madvise") == 0 && madvise(page, PAGE, GUARD_INSTALL) == 0) &&
	         !(strcmp(way, "pkey") == 0 && syscall(SYS_pkey_mprotect, page, PAGE, PROT_NONE, -1) == 0))
		REQUIRE(syscall(SYS_mprotect, page, PAGE, PROT_NONE) == 0);
}

static char *first_page(char *area)
{
	return area + -(uintptr_t)area % PAGE;
}

APART void allocate(void)
{
	free(kept = malloc(24));
	STAY();
}

/* Leaves return addresses in every 4 KiB of the next five pages. */
APART void recurse(int depth)
{
	char padding[3000];

	kept = padding;
	if (depth)
		recurse(depth - 1);
	else
		allocate();
	kept = NULL;
}

APART void plain(int round)
{
	recurse(100 + round % 7);
	STAY();
}

APART void with_guard(char *area, int round)
{
	char *page = first_page(area) + (size_t)(round % 2) * PAGE;

	guard(page);
	allocate();
	map_over(page, PROT_READ | PROT_WRITE);
}

APART void in_array(int round)
{
	char area[3 * PAGE];

	with_guard(area, round);
	STAY();
}

APART void in_alloca(int round)
{
	with_guard(alloca(3 * PAGE + round % 5 * 16), round);
	STAY();
}

/* From one call site, so that guard pages lie where the last stack had its return addresses. */
static void *successors(void *unused)
{
	static void (*volatile const callees[])(int) = { plain, in_array, plain, in_alloca };

	for (int i = 0; i < 4 * ROUNDS; i++)
		callees[i % 4](i / 4);
	return unused;
}

APART void coroutine(void)
{
	allocate();
	STAY();
}

static void switch_by_context(char *stack)
{
	ucontext_t caller, callee;

	REQUIRE(getcontext(&callee) == 0);
	callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = PAGE };
	callee.uc_link = &caller;
	makecontext(&callee, coroutine, 0);
	REQUIRE(swapcontext(&caller, &callee) == 0);
}

#ifdef __x86_64__
/* Like many a library's, the rules of its second part claim a return address above the new stack. */
void call_on(void (*function)(void), char *top);
__asm__(".text\ncall_on: push %rbx\n mov %rsp, %rbx\n mov %rsi, %rsp\n"
        ".cfi_startproc\n call *%rdi\n mov %rbx, %rsp\n pop %rbx\n ret\n .cfi_endproc\n");

static void switch_by_hand(char *stack)
{
	call_on(coroutine, stack + PAGE);
}
#else
#define switch_by_hand switch_by_context
#endif

/* Each stack has a guard page above it and below it. */
APART void carve_stacks(void)
{
	char area[(2 * COROUTINES + 2) * PAGE], *first = first_page(area);

	for (size_t i = 0; i <= COROUTINES; i++)
		guard(first + 2 * i * PAGE);
	for (size_t i = 0; i < ROUNDS; i++) {
		switch_by_context(first + (i % COROUTINES * 2 + 1) * PAGE);
		switch_by_hand(first + (i * 3 % COROUTINES * 2 + 1) * PAGE);
		if (i % 3 == 0)
			allocate();
	}
	for (size_t i = 0; i <= COROUTINES; i++)
		map_over(first + 2 * i * PAGE, PROT_READ | PROT_WRITE);
}

static void *coroutines(void *unused)
{
	plain(0);
	carve_stacks();
	return unused;
}

/* The kernel grows the main stack only from its lowest part, so all of it must be there before it is cut up.
 */
APART void grow_stack(void)
{
	char area[2 << 20];

	kept = memset(area, 0, sizeof area);
	STAY();
	kept = NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	REQUIRE(argc == 3);
	void *(*scene)(void *) = strcmp(argv[1], "successors") == 0 ? successors : coroutines;
	way = argv[2];
	grow_stack();
	scene(NULL);
	REQUIRE(pthread_create(&thread, NULL, scene, NULL) == 0 && pthread_join(thread, NULL) == 0);
	return 0;
}
