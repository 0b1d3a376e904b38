#include "report/analyse/blame/owners.h"

#include "report/analyse/blame/runtime.h"
#include "report/symbols/demangle.h"
#include "report/symbols/runtime_names.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <fnmatch.h>
#include <string.h>

struct pattern {
	const char *given;
	char *glob;
	bool has_matched;
};

struct patterns {
	struct pattern *items;
	size_t count, capacity;
};

struct known_function {
	const char *name;
	enum hl_owner owner;
};

struct hl_owners {
	struct patterns skipped, own;
	struct hl_set functions; /* of struct known_function */
};

/* Only * and ? are special, as in massif, so that "operator new[]" means itself. */
static void add_patterns(struct patterns *patterns, const struct hl_string_list *given)
{
	for (size_t i = 0; i < given->count; i++) {
		char *glob = hl_alloc(2 * strlen(given->items[i]) + 1, 1), *end = glob;
		for (const char *at = given->items[i]; *at; at++) {
			if (*at == '[' || *at == '\\')
				*end++ = '\\';
			*end++ = *at;
		}
		HL_PUSH(*patterns, { .given = given->items[i], .glob = glob });
	}
}

static bool matches(const char *glob, const char *text)
{
	return fnmatch(glob, text, 0) == 0;
}

static char *without_angles(const char *short_name)
{
	char *name = hl_copy(short_name);

	for (char *angles = name; (angles = strstr(angles, "<>"));)
		memmove(angles, angles + 2, strlen(angles + 2) + 1);
	return name;
}

/* Only a pattern with parameters or template arguments is compared with the whole name. Otherwise a star
 * could match within the parameters, and "*Pool*" would skip draw(Pool&). */
static bool is_skipped(struct patterns *patterns, const char *function)
{
	char *shown = hl_short_name(function), *plain = without_angles(shown);
	bool found = false;

	for (size_t i = 0; i < patterns->count; i++) {
		struct pattern *pattern = &patterns->items[i];
		if (matches(pattern->glob, shown) || matches(pattern->glob, plain) ||
		    (strpbrk(pattern->glob, "(<") && matches(pattern->glob, function)))
			found = pattern->has_matched = true;
	}
	free(plain);
	free(shown);
	return found;
}

static enum hl_owner owner_of_function(struct hl_owners *owners, const char *function)
{
	size_t count = owners->functions.count;
	struct known_function *known = hl_set_entry(&owners->functions, &function);

	if (owners->functions.count > count)
		known->owner = owners->skipped.count && is_skipped(&owners->skipped, function)
		                       ? HL_OWNER_SKIPPED
		               : hl_is_allocator_name(function) ? HL_OWNER_ALLOCATOR
		                                                : HL_OWNER_UNKNOWN;
	return known->owner;
}

/* Whether it matches one or more whole components of the path. */
static bool matches_in_path(const char *glob, const char *path)
{
	for (const char *at = path; fnmatch(glob, at, FNM_LEADING_DIR) != 0; at++) {
		at = strchr(at, '/');
		if (!at)
			return false;
	}
	return true;
}

/* Whether it matches the name up to any of its dots, as "libz" and "libz.so" do in libz.so.1. */
static bool matches_dotted(const char *glob, const char *name)
{
	char *start = hl_copy(name), *dot;
	bool found;

	while (!(found = matches(glob, start)) && (dot = strrchr(start, '.')))
		*dot = '\0';
	free(start);
	return found;
}

/* The folders above site-packages do not count: a virtual environment often has the project's name, which
 * would then match every package in it. */
static bool matches_python_file(const char *glob, const struct hl_frame *frame)
{
	const char *below_root =
		hl_path_below_python_root(frame->file, frame->priority == HL_PRIORITY_STANDARD);

	if (!below_root)
		return matches_in_path(glob, frame->file) || matches_dotted(glob, hl_path_name(frame->file));

	char *module = hl_copy(below_root);
	for (char *slash = module; (slash = strchr(slash, '/'));)
		*slash = '.';
	bool found = matches_dotted(glob, module) ||
	             (hl_ends_with(glob, ".py") && matches(glob, hl_path_name(frame->file)));
	free(module);
	return found;
}

static bool matches_file(const char *glob, const struct hl_frame *frame)
{
	return frame->priority == HL_PRIORITY_NATIVE || strchr(glob, '/') ? matches_in_path(glob, frame->file)
	                                                                  : matches_python_file(glob, frame);
}

static bool matches_module(const char *glob, const char *module)
{
	return strchr(glob, '/') ? matches_in_path(glob, module) : matches_dotted(glob, hl_path_name(module));
}

static bool is_own(struct patterns *patterns, const struct hl_frame *frame)
{
	bool by_file = false, by_module = false;

	for (size_t i = 0; i < patterns->count; i++) {
		struct pattern *pattern = &patterns->items[i];
		if (frame->file && matches_file(pattern->glob, frame))
			by_file = pattern->has_matched = true;
		else if (frame->module && matches_module(pattern->glob, frame->module))
			by_module = pattern->has_matched = true;
	}
	/* A pattern for a binary does not claim the standard library's templates in it. */
	return by_file || (by_module && (hl_module_is_runtime(frame->module) || !hl_frame_is_runtime(frame)));
}

static enum hl_owner owner_of(void *context, const struct hl_frame *frame)
{
	struct hl_owners *owners = context;
	enum hl_owner owner = frame->function ? owner_of_function(owners, frame->function) : HL_OWNER_UNKNOWN;
	bool own = is_own(&owners->own, frame);

	if (owner == HL_OWNER_ALLOCATOR &&
	    frame->priority != HL_PRIORITY_NATIVE) /* a Python function called malloc */
		owner = HL_OWNER_UNKNOWN;
	return owner || !own ? owner : HL_OWNER_USER;
}

struct hl_owners *hl_owners_new(const struct hl_owner_patterns *patterns, struct hl_stacks *stacks)
{
	struct hl_owners *owners = hl_alloc(1, sizeof *owners);

	owners->functions = HL_SET(const char *, struct known_function);
	add_patterns(&owners->skipped, &patterns->skipped);
	add_patterns(&owners->own, &patterns->own);
	for (size_t i = 0; i < owners->own.count; i++) { /* a shell completes a folder's name with a slash */
		char *glob = owners->own.items[i].glob;
		for (size_t length = strlen(glob); length > 1 && glob[length - 1] == '/';)
			glob[--length] = '\0';
	}
	stacks->owner_rules =
		(struct hl_owner_rules){ owner_of, owners, .has_skip_function = owners->skipped.count,
		                         .has_own_code = owners->own.count };
	return owners;
}

static void free_patterns(struct patterns *patterns)
{
	for (size_t i = 0; i < patterns->count; i++)
		free(patterns->items[i].glob);
	free(patterns->items);
}

void hl_owners_free(struct hl_owners *owners)
{
	free_patterns(&owners->skipped);
	free_patterns(&owners->own);
	hl_set_clear(&owners->functions);
	free(owners);
}

void hl_owners_note_unmatched(const struct hl_owners *owners, struct hl_string_list *notes)
{
	for (size_t i = 0; i < owners->skipped.count; i++)
		if (!owners->skipped.items[i].has_matched)
			hl_string_list_add(
				notes,
				"--skip-function \"%s\" matches no function in these stacks. It must match a "
				"whole name, with * for any text",
				owners->skipped.items[i].given);
	for (size_t i = 0; i < owners->own.count; i++)
		if (!owners->own.items[i].has_matched)
			hl_string_list_add(
				notes,
				"--own-code \"%s\" matches no file, binary or Python package in these stacks",
				owners->own.items[i].given);
}
