/* Does to its own arguments what real programs do. The variable STEPS has the steps, with commas between. */
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile kept;
static char **arguments;
static int count;
static size_t arguments_size, environment_size;

static char *key(void)
{
	for (int i = 1; i < count; i++)
		if (strncmp(arguments[i], "--key=", strlen("--key=")) == 0)
			return arguments[i] + strlen("--key=");
	abort();
}

/* As PostgreSQL and nginx do before they write over the environment's strings. */
static void move_environment(void)
{
	for (char **entry = environ; *entry; entry++) {
		if (*entry == arguments[0] + arguments_size + environment_size)
			environment_size += strlen(*entry) + 1;
		*entry = strdup(*entry);
	}
}

static void set_title(const char *title)
{
	strncpy(arguments[0], title, arguments_size + environment_size - 1);
}

static void allocate(void)
{
	for (int i = 0; i < 8; i++) {
		kept = malloc(1 << 20);
		free(kept);
	}
}

static void tell(void)
{
	puts("waiting");
	fflush(stdout);
}

static void change_arguments(const char *step, const char *text)
{
	if (strcmp(step, "wipe") == 0)
		memset(key(), 'x', strlen(key()));
	else if (strcmp(step, "end") == 0)
		*key() = '\0';
	else if (strcmp(step, "title") == 0)
		set_title(text);
	else if (strcmp(step, "copy") == 0)
		memcpy(arguments[0], text, strlen(text) + 1);
	else if (strcmp(step, "overrun") == 0) /* with no NUL */
		memset(arguments[0], '#', arguments_size + 2);
	else if (strcmp(step, "getopt") == 0)
		while (getopt(count, arguments, "vo:") != -1)
			continue;
	else if (strcmp(step, "strtok") == 0)
		for (int i = 0; i < count; i++)
			for (char *part = strtok(arguments[i], ",=/"); part;)
				part = strtok(NULL, ",=/");
	else
		abort();
}

static void take_step(const char *step, const char *text)
{
	char byte;

	if (strcmp(step, "allocate") == 0) {
		allocate();
	} else if (strcmp(step, "move") == 0) {
		move_environment();
	} else if (strcmp(step, "fork") == 0) { /* the child takes the other steps */
		if (fork() && wait(NULL))
			raise(SIGKILL);
	} else if (strcmp(step, "exec") == 0) {
		execl("/bin/true", "true", NULL);
	} else if (strcmp(step, "kill") == 0) {
		raise(SIGKILL);
	} else if (strcmp(step, "tell") == 0) {
		tell();
	} else if (strcmp(step, "wait") == 0) {
		exit(read(STDIN_FILENO, &byte, 1) != 0);
	} else if (strcmp(step, "flip") == 0) { /* between two titles, that many times */
		for (long i = strtol(text, NULL, 10); i > 0; i--) {
			set_title(i % 2 ? "server: busy with a rather long request" : "server: idle");
			allocate();
		}
	} else {
		change_arguments(step, text);
	}
}

int main(int argc, char **argv)
{
	static char steps[1024], output[BUFSIZ];

	count = argc;
	arguments = argv;
	arguments_size = (size_t)(strchr(argv[argc - 1], '\0') + 1 - argv[0]);
	setvbuf(stdout, output, _IOFBF, sizeof output);
	snprintf(steps, sizeof steps, "%s", getenv("STEPS"));
	for (char *rest = steps; rest && *rest;) {
		char *text = strsep(&rest, ","), *step = strsep(&text, "=");
		take_step(step, text ? text : "");
	}
}
