#include "report/analyse/diff/keys.h"

#include "report/analyse/blame/runtime.h"
#include "report/analyse/diff/identity.h"
#include "report/analyse/diff/python_lines.h"
#include "report/model/stack_memo.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

/* How much is known of the frames in a binary. */
enum naming { NOT_SEEN, ADDRESSES, FUNCTIONS, LINES };

/* A library or a program, under whatever path and version each side has it. */
struct binary {
	const char *name;
	bool loaded[HL_SIDES];
	bool has_build[HL_SIDES]; /* the side knows which build it ran */
	bool builds_differ;       /* a side has a build that the other lacks; a side may have several */
	enum naming naming[HL_SIDES];
};

struct seen_build {
	struct hl_build key; /* with the name of its binary */
	bool loaded[HL_SIDES];
};

struct module {
	const char *path;
	uint32_t binary;
};

/* What is compared of a frame. */
struct frame_key {
	const char *name; /* of the function, or else of the binary */
	uint64_t position;
	uint32_t marker, is_runtime;
};

struct stack_key {
	struct hl_node key; /* the key of the caller, and that of a frame */
	bool has_own_code;
};

struct hl_diff_keys {
	struct hl_stacks *stacks;
	struct hl_set binaries, modules, frame_keys, keys;
	struct hl_python_lines python_lines;
	struct hl_stack_memo memo;
	enum hl_side surveyed;
	bool lacks_kinds; /* a side is from a release that did not record the kinds of mappings */
};

static const char program_name[] = "the program";

/* The ".so" of libz.so.1, and not that of fluid.solver. NULL if there is none. */
static const char *library_suffix(const char *name)
{
	const char *suffix = strstr(name, ".so");

	while (suffix && isalpha((unsigned char)suffix[strlen(".so")]))
		suffix = strstr(suffix + 1, ".so");
	return suffix;
}

static const char *unversioned_name(struct hl_diff_keys *keys, const char *path)
{
	const char *name = hl_path_name(path), *suffix = library_suffix(name);
	char *plain = hl_format("%.*s",
	                        (int)(suffix ? (size_t)(suffix - name) + strlen(".so") : strlen(name)), name);

	return hl_intern_and_free(&keys->stacks->strings, plain);
}

static struct binary *binary_named(struct hl_diff_keys *keys, const char *name)
{
	return hl_set_entry(&keys->binaries, &name);
}

/* A program that only one side has is taken to be renamed, so all such programs count as one binary. */
static struct binary *binary_of(struct hl_diff_keys *keys, const char *path)
{
	struct module *module = hl_set_entry(&keys->modules, &path);

	if (!module->binary) {
		const struct binary *named = binary_named(keys, unversioned_name(keys, path));
		bool renamed =
			!library_suffix(named->name) && !(named->loaded[HL_OLD] && named->loaded[HL_NEW]);
		const char *name = renamed ? program_name : named->name;
		module->binary = hl_set_add(&keys->binaries, &name);
	}
	return hl_set_at(&keys->binaries, module->binary);
}

static void learn_builds(struct hl_diff_keys *keys, const struct hl_profile_data *const sides[HL_SIDES])
{
	for (int side = 0; side < HL_SIDES; side++)
		for (size_t i = 0; i < sides[side]->builds.count; i++)
			binary_named(keys, unversioned_name(keys, sides[side]->builds.items[i].module))
				->loaded[side] = true;
	struct hl_set builds = HL_SET(struct hl_build, struct seen_build);
	for (int side = 0; side < HL_SIDES; side++) {
		for (size_t i = 0; i < sides[side]->builds.count; i++) {
			const struct hl_build *build = &sides[side]->builds.items[i];
			struct binary *binary = binary_of(keys, build->module);
			struct seen_build *seen = hl_set_entry(
				&builds, &(struct hl_build){ binary->name, .identity = build->identity });
			binary->has_build[side] |= build->identity != NULL;
			seen->loaded[side] = true;
		}
	}
	for (size_t id = 1; id <= builds.count; id++) {
		const struct seen_build *seen = hl_set_at(&builds, id);
		binary_named(keys, seen->key.module)->builds_differ |=
			seen->loaded[HL_OLD] != seen->loaded[HL_NEW];
	}
	hl_set_clear(&builds);
}

static bool is_one_build(const struct binary *binary)
{
	return binary->has_build[HL_OLD] && binary->has_build[HL_NEW] && !binary->builds_differ;
}

bool hl_diff_keys_share_build(struct hl_diff_keys *keys, const struct hl_frame *frame)
{
	if (frame->priority != HL_PRIORITY_NATIVE)
		return hl_python_lines_agree(&keys->python_lines, frame);
	return !frame->module || is_one_build(binary_of(keys, frame->module));
}

static uint32_t survey_frame(void *context, const struct hl_frame *frame)
{
	struct hl_diff_keys *keys = context;
	enum naming naming = !frame->function ? ADDRESSES : frame->line ? LINES : FUNCTIONS;

	if (frame->priority != HL_PRIORITY_NATIVE)
		hl_python_lines_add(&keys->python_lines, frame, keys->surveyed);
	if (frame->module) {
		enum naming *best = &binary_of(keys, frame->module)->naming[keys->surveyed];
		if (naming > *best && !hl_frame_is_runtime(frame))
			*best = naming;
	}
	return 0;
}

/* Finds how good the names of each binary are. */
static void survey(struct hl_diff_keys *keys, const struct hl_profile_data *data, enum hl_side side)
{
	struct hl_stack_memo memo = hl_stack_memo_new(keys->stacks, survey_frame, NULL, keys);

	keys->surveyed = side;
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		for (size_t i = 0; data->tables[space] && i < data->tables[space]->sites.count; i++)
			hl_memo_of_stack(&memo, hl_sites_at(data->tables[space], i)->node);
	hl_stack_memo_free(&memo);
	const struct hl_site_table *mappings = data->tables[HL_SPACE_MAPPINGS];
	for (size_t i = 0; mappings && i < mappings->sites.count; i++) {
		uint32_t node = hl_sites_at(mappings, i)->node;
		keys->lacks_kinds |= !hl_stacks_node(keys->stacks, node)->group &&
		                     hl_stacks_innermost(keys->stacks, node)->marker != HL_MARKER_UNRECORDED;
	}
}

static bool is_on_both_sides(const struct binary *binary)
{
	return binary->naming[HL_OLD] && binary->naming[HL_NEW];
}

static enum naming common_naming(const struct binary *binary)
{
	enum naming old = binary->naming[HL_OLD], new = binary->naming[HL_NEW];

	return is_on_both_sides(binary) ? MIN(old, new) : MAX(old, new);
}

bool hl_diff_keys_compare_names(struct hl_diff_keys *keys, const struct hl_frame *frame)
{
	return frame->function &&
	       (!frame->module || common_naming(binary_of(keys, frame->module)) > ADDRESSES);
}

/* In a stripped library, only one side may have passed through an exported function. But a frame with no line
 * has its address, and in one build that compares whether or not it has a name. */
static bool compares_positions(const struct binary *binary)
{
	return !is_on_both_sides(binary) ||
	       (is_one_build(binary) &&
	        (binary->naming[HL_OLD] == LINES) == (binary->naming[HL_NEW] == LINES));
}

static void warn_of_unmatched(const struct hl_diff_keys *keys, struct hl_string_list *warnings)
{
	for (size_t id = 1; id <= keys->binaries.count; id++) {
		const struct binary *binary = hl_set_at(&keys->binaries, id);
		bool old = binary->naming[HL_OLD] == ADDRESSES, new = binary->naming[HL_NEW] == ADDRESSES;
		if (compares_positions(binary) || (!old && !new))
			continue;
		bool knows_builds = binary->has_build[HL_OLD] && binary->has_build[HL_NEW];
		hl_string_list_add(warnings,
		                   "rows cannot be matched in %s: %s. Its functions are compared as one. The "
		                   "totals are right",
		                   binary->name,
		                   !new   ? "the old run has no names for it"
		                   : !old ? "the new run has no names for it"
		                   : knows_builds
		                           ? "the builds differ and have no names"
		                           : "it has no names, and imported addresses cannot be compared");
	}
}

/* 0 for an inlined frame of a binary for which one side has no lines, and so no inlined frames. */
static uint32_t key_of_frame(void *context, const struct hl_frame *frame)
{
	struct hl_diff_keys *keys = context;
	const struct binary *binary = frame->module ? binary_of(keys, frame->module) : NULL;
	enum naming naming = binary ? common_naming(binary) : LINES;
	struct frame_key frame_key = { .name = binary ? binary->name : NULL,
		                       .marker = frame->marker,
		                       .is_runtime = hl_frame_is_runtime(frame) };

	if (frame->inlined && naming < LINES)
		return 0;
	if (frame->priority != HL_PRIORITY_NATIVE) {
		frame_key.name = frame->function;
		frame_key.position = hl_python_file_hash(frame) +
		                     (hl_python_lines_agree(&keys->python_lines, frame) ? frame->line : 0);
	} else if (!frame_key.is_runtime && frame->function && naming > ADDRESSES) {
		frame_key.name =
			hl_intern_and_free(&keys->stacks->strings, hl_function_identity(frame->function));
		if (binary && is_on_both_sides(binary) && compares_positions(binary))
			frame_key.position = frame->line;
	} else if (!frame_key.is_runtime && (!binary || compares_positions(binary))) {
		frame_key.position = frame->address;
	}
	return hl_set_add(&keys->frame_keys, &frame_key);
}

static const struct frame_key *frame_key_at(const struct hl_diff_keys *keys, uint32_t id)
{
	return hl_set_at(&keys->frame_keys, id);
}

/* Frames of the runtime are part of the key only while the stack has no other frames. */
static uint32_t key_of_stack(void *context, uint32_t caller, uint32_t frame_key)
{
	struct hl_diff_keys *keys = context;
	struct stack_key outer =
		caller ? *(struct stack_key *)hl_set_at(&keys->keys, caller) : (struct stack_key){ 0 };

	if (!frame_key || frame_key == outer.key.frame)
		return caller;
	bool own = !frame_key_at(keys, frame_key)->is_runtime;
	if (!own && outer.has_own_code)
		return caller;
	uint32_t id = hl_set_add(
		&keys->keys, &(struct hl_node){ own == outer.has_own_code ? caller : 0, .frame = frame_key });
	((struct stack_key *)hl_set_at(&keys->keys, id))->has_own_code = own;
	return id;
}

struct hl_diff_keys *hl_diff_keys_new(struct hl_stacks *stacks,
                                      const struct hl_profile_data *const sides[HL_SIDES],
                                      struct hl_string_list *warnings)
{
	struct hl_diff_keys *keys = hl_alloc(1, sizeof *keys);

	*keys = (struct hl_diff_keys){
		.stacks = stacks,
		.binaries = HL_SET(const char *, struct binary),
		.modules = HL_SET(const char *, struct module),
		.frame_keys = HL_SET(struct frame_key, struct frame_key),
		.keys = HL_SET(struct hl_node, struct stack_key),
		.python_lines = hl_python_lines_new(),
		.memo = hl_stack_memo_new(stacks, key_of_frame, key_of_stack, keys),
	};
	learn_builds(keys, sides);
	survey(keys, sides[HL_OLD], HL_OLD);
	survey(keys, sides[HL_NEW], HL_NEW);
	warn_of_unmatched(keys, warnings);
	return keys;
}

void hl_diff_keys_free(struct hl_diff_keys *keys)
{
	hl_set_clear(&keys->binaries);
	hl_set_clear(&keys->modules);
	hl_set_clear(&keys->frame_keys);
	hl_set_clear(&keys->keys);
	hl_python_lines_free(&keys->python_lines);
	hl_stack_memo_free(&keys->memo);
	free(keys);
}

uint32_t hl_diff_key_of(struct hl_diff_keys *keys, uint32_t node)
{
	uint32_t key = hl_memo_of_stack(&keys->memo, node);
	uint32_t group = node ? hl_stacks_node(keys->stacks, node)->group : 0;

	if (!group || (keys->lacks_kinds && hl_stacks_group(keys->stacks, group)->mapping))
		return key;
	return hl_set_add(&keys->keys, &(struct hl_node){ key, .group = group });
}

void hl_diff_key_frames(struct hl_diff_keys *keys, uint32_t node, struct hl_frame_ids *frames)
{
	frames->count = 0;
	for (uint32_t last = 0; node; node = hl_stacks_node(keys->stacks, node)->parent) {
		uint32_t frame = hl_stacks_node(keys->stacks, node)->frame;
		uint32_t frame_key = hl_memo_of_frame(&keys->memo, frame);
		if (frame_key && frame_key != last && !frame_key_at(keys, frame_key)->is_runtime) {
			HL_PUSH(*frames, frame);
			last = frame_key;
		}
	}
}
