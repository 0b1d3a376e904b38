/* child HOW NUMBER: allocates a block of 1000 bytes and ends in that way. "hold" fills NUMBER MiB first. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define IS(name) (strcmp(words[1], name) == 0)

void *volatile kept;

/* As the runtimes do that bypass libc. */
void exit_directly(long status)
{
#ifdef __x86_64__
	__asm__ volatile("syscall" : : "a"((long)SYS_exit_group), "D"(status));
#else
	register long number __asm__("x8") = SYS_exit_group, argument __asm__("x0") = status;
	__asm__ volatile("svc 0" : : "r"(number), "r"(argument));
#endif
}

int main(int count, char **words)
{
	int number = count > 2 ? atoi(words[2]) : 0;

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	kept = malloc(1000);
	for (int i = 0; IS("hold") && i < number; i++)
		kept = memset(malloc(1 << 20), 1, 1 << 20);
	if (IS("exit"))
		exit(number);
	if (IS("_exit"))
		_exit(number);
	if (IS("quick_exit"))
		quick_exit(number);
	if (IS("syscall"))
		syscall(SYS_exit_group, number);
	if (IS("directly"))
		exit_directly(number);
	if (IS("signal"))
		raise(number);
	if (IS("pause") && write(STDOUT_FILENO, "waiting\n", 8) == 8)
		pause();
	return IS("return") ? number : 0;
}
