#include "common/run/names.h"

#include <string.h>

enum { TAG_DIGITS = 8, MAX_PROGRAM_LENGTH = 100 };

/* A program chooses its own name, which must not lead to another folder or hide the file. */
static void add_component(struct hl_strbuf *name, const char *value)
{
	for (size_t i = 0; value[i] && i < MAX_PROGRAM_LENGTH; i++) {
		bool unsafe = strchr("/%", value[i]) || (unsigned char)value[i] < ' ' ||
		              (i == 0 && value[i] == '.');
		hl_strbuf_add_bytes(name, unsafe ? "_" : &value[i], 1);
	}
	if (!*value)
		hl_strbuf_add(name, "_");
}

static const char *first_given(const char *value, const char *otherwise)
{
	return *value ? value : otherwise;
}

static bool add_value(struct hl_strbuf *name, char letter, const struct hl_name_values *values)
{
	if (letter == 'p' || (letter == '2' && values->rank < 0))
		hl_strbuf_format(name, "%d", values->pid);
	else if (letter == 'r' || letter == '2')
		hl_strbuf_format(name, "%d", values->rank);
	else if (letter == 'h')
		add_component(name, values->host);
	else if (letter == 'e' || letter == '1')
		add_component(name, values->program);
	else if (letter == '3')
		hl_strbuf_add(name, "csv");
	else if (letter == 'j')
		add_component(name, first_given(values->slurm->job, "0"));
	else if (letter == 'A')
		add_component(name,
		              first_given(values->slurm->array_job, first_given(values->slurm->job, "0")));
	else if (letter == 'a')
		add_component(name, first_given(values->slurm->array_task, "0"));
	else if (letter == 's')
		add_component(name, first_given(values->slurm->step, *values->slurm->job ? "batch" : "0"));
	else
		return false;
	return true;
}

void hl_name_expand(struct hl_strbuf *name, const char *pattern, const struct hl_name_values *values)
{
	for (const char *at = pattern; *at; at++) {
		if (*at == '%' && add_value(name, at[1], values))
			at++;
		else
			hl_strbuf_add_bytes(name, at, 1);
	}
}

void hl_name_beside(struct hl_strbuf *name, const char *record, const char *suffix)
{
	hl_strbuf_add_bytes(name, record,
	                    strlen(record) - (hl_ends_with(record, ".csv") ? strlen(".csv") : 0));
	hl_strbuf_add(name, suffix);
}

char *hl_path_beside(char path[PATH_MAX], const char *record, const char *suffix)
{
	struct hl_strbuf text = hl_strbuf_in(path, PATH_MAX);

	hl_name_beside(&text, record, suffix);
	return path;
}

void hl_name_in_slot(struct hl_strbuf *name, const char *record, uint32_t slot, const char *suffix)
{
	hl_name_beside(name, record, HL_EARLIER_SUFFIX);
	hl_strbuf_format(name, "/%08x%s", slot, suffix);
}

char *hl_path_in_slot(char path[PATH_MAX], const char *record, uint32_t slot, const char *suffix)
{
	struct hl_strbuf text = hl_strbuf_in(path, PATH_MAX);

	hl_name_in_slot(&text, record, slot, suffix);
	return path;
}

void hl_name_add_rank(struct hl_strbuf *folder, int rank, uint32_t tag)
{
	hl_strbuf_format(folder, "/rank-%d.%08x.csv", rank, tag);
}

void hl_name_add_taken_rank(struct hl_strbuf *folder, int rank, uint32_t key, uint32_t tag)
{
	hl_strbuf_format(folder, "/rank-%d-%08x.%08x.csv", rank, key, tag);
}

void hl_name_add_process(struct hl_strbuf *folder, const char *program, int pid, int attempt, uint32_t tag)
{
	hl_strbuf_add(folder, "/");
	add_component(folder, program);
	hl_strbuf_format(folder, ".%d", pid);
	if (attempt > 1)
		hl_strbuf_format(folder, "-%d", attempt);
	hl_strbuf_format(folder, ".%08x.csv", tag);
}

bool hl_name_tag(const char *name, uint32_t *tag)
{
	const char *extension = strrchr(name, '.');
	uint64_t value;

	if (!extension || extension - name <= TAG_DIGITS || extension[-TAG_DIGITS - 1] != '.')
		return false;
	const char *at = extension - TAG_DIGITS;
	if (!hl_scan_number(&at, 16, &value) || at != extension)
		return false;
	*tag = (uint32_t)value;
	return true;
}

uint32_t hl_name_tag_of_root(const char *host, int pid)
{
	return (uint32_t)hl_hash_string((uint64_t)pid << 8, host);
}

/* Moves *path to its next component, and returns that one's length. */
static size_t next_component(const char **path)
{
	*path += strspn(*path, "/");
	return strcspn(*path, "/");
}

void hl_add_relative_path(struct hl_strbuf *text, const char *from, const char *to)
{
	size_t length;

	while ((length = next_component(&from)) && length == next_component(&to) &&
	       memcmp(from, to, length) == 0) {
		from += length;
		to += length;
	}
	for (; (length = next_component(&from)); from += length)
		hl_strbuf_add(text, "../");
	for (; (length = next_component(&to)); to += length) {
		hl_strbuf_add_bytes(text, to, length);
		hl_strbuf_add(text, "/");
	}
}
