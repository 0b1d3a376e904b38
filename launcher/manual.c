/* A filter, run while building: fills in @FLAGS@, @SETTINGS@ and @VERSION@ in the man page. */
#include "launcher/flags.h"
#include "launcher/help.h"

#include <string.h>

/* Writes each sentence on a line of its own, as roff likes them. */
static void print_roff(const char *words)
{
	enum { WIDTH = 56 };
	int column = 0;

	for (const char *at = words; *at; at++) {
		if (*at == ' ' && column && (at[-1] == '.' || column > WIDTH)) {
			putchar('\n');
			column = 0;
			continue;
		}
		if (column == 0 && strchr(".'", *at))
			column += printf("\\&");
		column += *at == '-' ? printf("\\-") : *at == '\\' ? printf("\\e") : printf("%c", *at);
	}
}

static void print_flag(const struct hl_launcher_flag *flag)
{
	puts(".TP");
	if (flag->letter)
		printf("\\fB\\-%c\\fR, ", flag->letter);
	printf("\\fB\\-\\-");
	print_roff(flag->name);
	printf("\\fR");
	if (flag->value)
		printf(" \\fI%s\\fR", flag->value);
	putchar('\n');
	print_roff(flag->help);
	puts(".");
}

static void print_option(const struct hl_option *option)
{
	char help[512], facts[256];
	struct hl_strbuf help_text = HL_TEXT(help), text = HL_TEXT(facts);

	hl_option_describe(&help_text, option);
	hl_strbuf_add(&text, "Takes ");
	hl_help_add_facts(&text, option);
	printf(".TP\n.B ");
	print_roff(option->key);
	putchar('\n');
	print_roff(help);
	puts(".");
	print_roff(facts);
	puts(".");
}

int main(int argc, char **argv)
{
	char line[1024];

	if (argc != 2) {
		fputs("usage: manual VERSION <heapline.1.in\n", stderr);
		return 2;
	}
	while (fgets(line, sizeof line, stdin)) {
		const char *version = strstr(line, "@VERSION@");

		if (strcmp(line, "@FLAGS@\n") == 0) {
			for (int id = 0; id < HL_ARG_COUNT; id++)
				print_flag(&hl_flags[id]);
		} else if (strcmp(line, "@SETTINGS@\n") == 0) {
			for (int id = 0; id < HL_OPTION_COUNT; id++) {
				if (hl_help_topics[id])
					printf(".SS %s\n", hl_help_topics[id]);
				print_option(&hl_options[id]);
			}
		} else if (version) {
			printf("%.*s%s%s", (int)(version - line), line, argv[1],
			       version + strlen("@VERSION@"));
		} else {
			fputs(line, stdout);
		}
	}
	return ferror(stdin) || fclose(stdout) != 0;
}
