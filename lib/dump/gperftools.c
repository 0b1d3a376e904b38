#include "dump/gperftools.h"

#include "base/hidden.h"
#include "base/say.h"
#include "base/settings.h"
#include "common/options/units.h"
#include "common/sys/folder.h"
#include "common/sys/sys.h"
#include "dump/heap_file.h"
#include "store/destination.h"
#include "store/message.h"

#include <string.h>

#define SUFFIX ".heap"
#define FIRST_WORDS "heap profile: "

static const struct variable {
	const char *name;
	enum hl_option_id option;
	uint64_t fallback;
} variables[] = {
	{ "HEAP_PROFILE_ALLOCATION_INTERVAL", HL_OPT_DUMP_ALLOCATION_INTERVAL, 1 << 30 },
	{ "HEAP_PROFILE_DEALLOCATION_INTERVAL", HL_OPT_DUMP_DEALLOCATION_INTERVAL, 0 },
	{ "HEAP_PROFILE_INUSE_INTERVAL", HL_OPT_DUMP_INUSE_INTERVAL, 100 << 20 },
	{ "HEAP_PROFILE_TIME_INTERVAL", HL_OPT_DUMP_TIME_INTERVAL, 0 },
	{ "HEAPPROFILESIGNAL", HL_OPT_DUMP_ON_SIGNAL, 0 },
};
enum { VARIABLES = sizeof variables / sizeof *variables };

static struct {
	bool is_on, cleans_up, is_bad[VARIABLES];
	size_t folder_length; /* of the working folder that was put before a relative prefix */
	size_t shared_length; /* of the prefix without the pid */
	bool is_too_long;
} state;

static HL_LARGE_BSS char full_prefix[PATH_MAX]; /* absolute, with this process's rank and pid */
static HL_LARGE_BSS char path[PATH_MAX];

/* heapline's own setting wins over the variable. False if the variable has a bad value. */
static bool read_variable(const struct variable *variable, char *const *environment)
{
	const char *text = hl_environment_get(environment, variable->name);
	uint64_t value;

	if (hl_settings.texts[variable->option] && *hl_settings.texts[variable->option])
		return true;
	bool is_given = text && *text;
	bool is_good = is_given && hl_option_parse(&hl_options[variable->option], text, &value);
	hl_settings.values[variable->option] = is_good ? value : variable->fallback;
	return is_good || !is_given;
}

static void add_rank(struct hl_strbuf *prefix, char *const *environment)
{
	static const char *const ranks[][2] = { { "PMIX_RANK", "rank" },
		                                { "PMI_RANK", "rank" },
		                                { "OMPI_COMM_WORLD_RANK", "rank" },
		                                { "MV2_COMM_WORLD_RANK", "rank" },
		                                { "SLURM_PROCID", "slurmid" } };

	for (size_t i = 0; i < sizeof ranks / sizeof *ranks; i++) {
		const char *text = hl_environment_get(environment, ranks[i][0]);
		uint64_t rank;
		if (text && hl_scan_number(&text, 10, &rank) && !*text) {
			hl_strbuf_format(prefix, ".%s-%lu", ranks[i][1], rank);
			return;
		}
	}
}

void hl_gperftools_read(char *const *environment)
{
	const char *given = hl_environment_get(environment, "HEAPPROFILE");

	if (!given || !*given)
		return;
	const char *cleanup = hl_environment_get(environment, "HEAP_PROFILE_CLEANUP");
	struct hl_strbuf prefix = HL_TEXT(full_prefix);

	state.is_on = true;
	HL_SETTING(STACK_ENABLED) = true;
	/* gperftools' files hold only addresses, so Python frames are off unless asked for. */
	if (!hl_settings.texts[HL_OPT_PYTHON_INSTRU])
		HL_SETTING(PYTHON_INSTRU) = false;
	/* A value that is not understood deletes nothing. */
	if (!cleanup || !hl_parse_bool(cleanup, &state.cleans_up))
		state.cleans_up = !cleanup;
	for (size_t i = 0; i < VARIABLES; i++)
		state.is_bad[i] = !read_variable(&variables[i], environment);
	/* The prefix is made absolute, since the program may change its working folder. */
	if (*given != '/')
		hl_strbuf_format(&prefix, "%s/",
		                 HL_SYS(SYS_getcwd, path, sizeof path) > 0 && *path == '/' ? path : ".");
	state.folder_length = prefix.length;
	hl_strbuf_add(&prefix, given);
	add_rank(&prefix, environment);
	state.shared_length = prefix.length;
	state.is_too_long = prefix.length + 32 > sizeof full_prefix;
}

void hl_gperftools_say_bad_variables(void)
{
	for (size_t i = 0; i < VARIABLES; i++) {
		if (!state.is_bad[i])
			continue;
		char values[256];
		struct hl_strbuf text = HL_TEXT(values);
		hl_option_describe_values(&text, &hl_options[variables[i].option]);
		hl_say("heapline: %s must be %s; using %lu", variables[i].name, values,
		       variables[i].fallback);
	}
}

bool hl_gperftools_is_on(void)
{
	return state.is_on;
}

/* Whether it is STEM.NNNN.heap. */
static bool has_name_of_dump(const char *name, const char *stem)
{
	size_t length = strlen(stem);

	if (strncmp(name, stem, length) != 0 || name[length] != '.')
		return false;
	size_t digits = strspn(name + length + 1, "0123456789");
	return digits >= 4 && strcmp(name + length + 1 + digits, SUFFIX) == 0;
}

static bool holds_dump(int folder, const char *name)
{
	char start[sizeof FIRST_WORDS] = "";
	struct stat status = { 0 };

	HL_SYS(SYS_newfstatat, folder, name, &status, AT_SYMLINK_NOFOLLOW);
	if (!S_ISREG(status.st_mode))
		return false;
	int fd = (int)HL_SYS(SYS_openat, folder, name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	HL_SYS(SYS_read, fd, start, sizeof start - 1);
	hl_sys_close(fd);
	return strcmp(start, FIRST_WORDS) == 0;
}

static void remove_old_dumps(void)
{
	struct hl_strbuf folder = HL_TEXT(path);

	hl_strbuf_add_bytes(&folder, full_prefix, (size_t)(hl_path_name(full_prefix) - full_prefix));
	struct hl_listing listing = hl_listing_open(path);
	for (const char *name; (name = hl_listing_next(&listing));)
		if (has_name_of_dump(name, hl_path_name(full_prefix)) && holds_dump(listing.fd, name))
			HL_SYS(SYS_unlinkat, listing.fd, name, 0);
	hl_listing_close(&listing);
}

void hl_gperftools_start(void)
{
	char *pid = full_prefix + state.shared_length;

	*pid = '\0';
	hl_heap_file_reset();
	if (!hl_destination.is_root)
		hl_snprintf(pid, sizeof full_prefix - state.shared_length, "_%d", hl_destination.self.pid);
	if (state.cleans_up && !state.is_too_long)
		remove_old_dumps();
}

static bool may_replace(void)
{
	struct stat status;

	return HL_SYS(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	       holds_dump(AT_FDCWD, path);
}

void hl_gperftools_write(uint32_t number, const char *reason)
{
	HL_SNPRINTF(path, "%s.%04u" SUFFIX, full_prefix, number);
	const char *shown = hl_hidden_path(path + state.folder_length);
	int result = state.is_too_long ? -ENAMETOOLONG : may_replace() ? hl_heap_file_write(path) : -EEXIST;
	if (result < 0)
		hl_say_not_written(shown, result);
	else
		hl_say("Dumping heap profile to %s (%s)", shown, reason);
}
