#include "base/sandbox/seccomp.h"

#include "base/sandbox/bpf.h"
#include "base/tls.h"

#include <linux/audit.h>
#include <string.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define ARCHITECTURE 0xc00000b7 /* older headers lack AUDIT_ARCH_AARCH64 */
#else
#define ARCHITECTURE 0 /* filters then forbid everything */
#endif

enum { MAX_FILTERS = 256, MAX_INSTRUCTIONS = 32768 }; /* the kernel allows a thread no more instructions */
enum { NO_ROOM = MAX_FILTERS, KNOWN_ALREADY };
/* The upper halves of seccomp's return values. Older headers lack some. */
enum { NOTIFY = 0x7fc0, TRACE = 0x7ff0, LOG = 0x7ffc, ALLOW = 0x7fff };

struct filter_copy {
	const struct sock_filter *instructions;
	size_t length;
	bool is_in_force, is_inherited, spares_first_thread;
};

static HL_LARGE_BSS struct filter_copy filters[MAX_FILTERS];
static HL_LARGE_BSS struct sock_filter instructions[MAX_INSTRUCTIONS];
static int filter_count;
static size_t instruction_count;
static int uncopied_count; /* filters with no room here, taken to forbid everything */
static const struct hl_tls *first_thread;

static int find_copy(const struct sock_fprog *program)
{
	int i = 0;

	while (i < filter_count &&
	       (filters[i].length != program->len ||
	        memcmp(filters[i].instructions, program->filter, program->len * sizeof *instructions) != 0))
		i++;
	return i;
}

/* Adds a filter whose instructions have already been copied behind those in use. */
static void append(size_t length, bool is_inherited)
{
	filters[filter_count] = (struct filter_copy){ .instructions = instructions + instruction_count,
		                                      .length = length,
		                                      .is_in_force = is_inherited,
		                                      .is_inherited = is_inherited };
	instruction_count += length;
	HL_PUBLISH(filter_count, filter_count + 1);
}

int hl_seccomp_add(const struct sock_fprog *program, bool is_for_all_threads)
{
	bool spares_first_thread = !is_for_all_threads && &hl_tls != first_thread;
	int index = find_copy(program);

	/* The kernel gives the other threads the calling thread's earlier filters too. */
	for (int i = 0; is_for_all_threads && i < filter_count; i++)
		HL_STORE(filters[i].spares_first_thread, false);
	if (index == filter_count) {
		if (filter_count == MAX_FILTERS || program->len > MAX_INSTRUCTIONS - instruction_count) {
			HL_ATOMIC_ADD(uncopied_count, 1);
			return NO_ROOM;
		}
		memcpy(instructions + instruction_count, program->filter,
		       program->len * sizeof *instructions);
		append(program->len, false);
	}
	struct filter_copy *filter = &filters[index];
	bool was_in_force = filter->is_in_force;
	HL_STORE(filter->spares_first_thread,
	         spares_first_thread && (!was_in_force || filter->spares_first_thread));
	HL_PUBLISH(filter->is_in_force, true);
	return was_in_force ? KNOWN_ALREADY : index;
}

void hl_seccomp_withdraw(int filter)
{
	if (filter == NO_ROOM)
		HL_ATOMIC_ADD(uncopied_count, -1);
	else if (filter != KNOWN_ALREADY)
		HL_STORE(filters[filter].is_in_force, false);
}

static bool binds_caller(const struct filter_copy *filter)
{
	return HL_ACQUIRE(filter->is_in_force) &&
	       !(HL_LOAD(filter->spares_first_thread) && &hl_tls == first_thread);
}

static bool passes_one(const struct filter_copy *filter, const struct seccomp_data *call, size_t known_size)
{
	uint32_t action = hl_bpf_run(filter->instructions, filter->length, call, known_size) >> 16;

	/* TRACE and NOTIFY hand the call to a supervisor. That of an inherited filter, such as proot or
	 * strace, is running. One that the program starts itself may not run yet, or may be this very
	 * thread. */
	return action == ALLOW || action == LOG ||
	       (filter->is_inherited && (action == TRACE || action == NOTIFY));
}

static bool passes(const struct seccomp_data *call, size_t known_size)
{
	for (int i = 0; i < HL_ACQUIRE(filter_count); i++)
		if (binds_caller(&filters[i]) && !passes_one(&filters[i], call, known_size))
			return false;
	return !HL_LOAD(uncopied_count);
}

static struct seccomp_data describe(long number, const long arguments[6])
{
	struct seccomp_data call = { .nr = (int)number,
		                     .arch = ARCHITECTURE,
		                     .instruction_pointer = (uintptr_t)HL_LOAD(hl_sys_entry) };

	memcpy(call.args, arguments, sizeof call.args);
	return call;
}

bool hl_seccomp_allows(long number, const long arguments[6])
{
	struct seccomp_data call = describe(number, arguments);

	return passes(&call, sizeof call);
}

bool hl_seccomp_would_allow(const struct sock_fprog *program, long number, const long arguments[6])
{
	struct seccomp_data call = describe(number, arguments);
	struct filter_copy filter = { .instructions = program->filter, .length = program->len };

	return passes(&call, sizeof call) && passes_one(&filter, &call, sizeof call);
}

bool hl_seccomp_may_allow(long number)
{
	struct seccomp_data call = { .nr = (int)number, .arch = ARCHITECTURE };

	return passes(&call, offsetof(struct seccomp_data, instruction_pointer));
}

/* Each instruction is a number in hex and a comma. A semicolon ends each filter. */
void hl_seccomp_export(struct hl_strbuf *value)
{
	for (int i = 0; i < HL_ACQUIRE(filter_count); i++) {
		if (!HL_ACQUIRE(filters[i].is_in_force))
			continue;
		for (size_t at = 0; at < filters[i].length; at++) {
			uint64_t word;
			memcpy(&word, &filters[i].instructions[at], sizeof word);
			hl_strbuf_format(value, "%lx,", word);
		}
		hl_strbuf_add(value, ";");
	}
}

bool hl_seccomp_import(const char *value)
{
	size_t length = 0;
	uint64_t word;

	first_thread = &hl_tls;
	while (value && filter_count < MAX_FILTERS && instruction_count + length < MAX_INSTRUCTIONS &&
	       hl_scan_number(&value, 16, &word) && *value++ == ',') {
		memcpy(&instructions[instruction_count + length++], &word, sizeof word);
		if (*value == ';') {
			append(length, true);
			length = 0;
			value++;
		}
	}
	return filter_count;
}
