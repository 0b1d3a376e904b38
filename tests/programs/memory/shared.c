/* Maps shared memory in the scene that the argument names. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define MAPPER(name) \
	static APART char *name(void *address, size_t size, int flags, int fd) \
	{ \
		char *mapped = checked(mmap(address, size, PROT_READ, flags, fd, 0)); \
		__asm__ volatile("" : : "r"(#name)); \
		return mapped; \
	}

static const size_t MIB = 1 << 20;

static char *checked(void *mapped)
{
	if (mapped == MAP_FAILED)
		abort();
	return mapped;
}

MAPPER(map)
MAPPER(map_memfd)
MAPPER(map_zero)
MAPPER(map_copy)

static APART char *attach(int id, void *address, int flags)
{
	return checked(shmat(id, address, flags));
}

static APART char *resize(void *address, size_t size, size_t new_size)
{
	return checked(mremap(address, size, new_size, MREMAP_MAYMOVE));
}

static char *new_segment(size_t size, void *address, int flags)
{
	int id = shmget(IPC_PRIVATE, size, 0600);
	char *segment = attach(id, address, flags);

	shmctl(id, IPC_RMID, NULL);
	return segment;
}

static int new_memfd(void)
{
	return (int)syscall(SYS_memfd_create, "test", 0);
}

static void kinds(void)
{
	map(NULL, MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	map(NULL, 2 * MIB, MAP_SHARED | MAP_ANONYMOUS, -1);
	map_memfd(NULL, 3 * MIB, MAP_SHARED, new_memfd());
	map_zero(NULL, 4 * MIB, MAP_SHARED, open("/dev/zero", O_RDWR));
	map_copy(NULL, 5 * MIB, MAP_PRIVATE, new_memfd());
	map(NULL, 6 * MIB, MAP_SHARED, open("/bin/sh", O_RDONLY));
}

static void segments(void)
{
	errno = EDOM;
	shmdt(new_segment(MIB - 100, NULL, 0));
	if (errno != EDOM || shmat(-1, NULL, 0) != MAP_FAILED || errno != EINVAL)
		abort();
	char *segment = new_segment(8 * MIB, NULL, 0);
	if (shmdt(segment + MIB) == 0)
		abort();
	munmap(segment, MIB);
	map(segment + 2 * MIB, MIB, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
	new_segment(2 * MIB, segment + 4 * MIB, SHM_REMAP);
	shmdt(segment);
}

static void remaps(void)
{
	resize(map_memfd(NULL, MIB, MAP_SHARED, new_memfd()), MIB, 2 * MIB);
	resize(map(NULL, MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1), MIB, 3 * MIB);
}

static void forks(void)
{
	char *segment = new_segment(MIB, NULL, 0);

	new_segment(2 * MIB, NULL, 0);
	map(NULL, 4 * MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	if (fork() == 0)
		exit(shmdt(segment));
	wait(NULL);
}

/* The filter kills for the calls by which heapline would learn what is mapped. */
static void confined(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_shmctl, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fstatfs, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fcntl, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
	};
	int id = shmget(IPC_PRIVATE, MIB, 0600);

	attach(id, NULL, 0);
	shmctl(id, IPC_RMID, NULL);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
	          &(struct sock_fprog){ sizeof rules / sizeof *rules, rules }))
		abort();
	shmdt(attach(id, NULL, 0));
	map_memfd(NULL, 2 * MIB, MAP_SHARED, new_memfd());
}

int main(int argc, char **argv)
{
#define SCENE(name) \
	if (strcmp(argv[argc - 1], #name) == 0) \
		name();
	/* clang-format off */
	SCENE(kinds) SCENE(segments) SCENE(remaps) SCENE(forks) SCENE(confined)
		/* clang-format on */
		return 0;
}
