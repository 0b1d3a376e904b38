#include "control/paths.h"

#include "base/allocator.h"
#include "base/settings.h"
#include "python/stack.h"
#include "unwind/capture.h"

/* Sets of features that a path allows. An IDLE one has no effect in the process that the path is for. */
enum {
	ANY_STACKS = HL_FEATURE_OTHER_UNWINDER | HL_FEATURE_OTHER_PYTHON_STACKS,
	IDLE_WITHOUT_PROFILE = ANY_STACKS | HL_FEATURE_SAMPLING | HL_FEATURE_TRACE,
	IDLE_WITHOUT_PYTHON = HL_FEATURE_OTHER_PYTHON_STACKS,
	SAMPLED_PROFILE = HL_FEATURE_PROFILE | HL_FEATURE_SAMPLING,
	SAMPLED_HANDLES = ANY_STACKS | HL_FEATURE_PYTHON | HL_FEATURE_DISABLING,
	PYTHON_HANDLES = HL_FEATURE_OTHER_UNWINDER | HL_FEATURE_PYTHON | HL_FEATURE_DISABLING,
};

/* A path is open if the process has the features that it needs, and no others but those that it allows. */
static const struct {
	uint16_t path, needs, allows;
} rules[] = {
	{ HL_PATH_COUNT, 0, IDLE_WITHOUT_PROFILE },
	{ HL_PATH_PLAIN_COUNT, 0, IDLE_WITHOUT_PROFILE | HL_FEATURE_OTHER_ALLOCATOR },
	{ HL_PATH_PROFILE, HL_FEATURE_PROFILE, IDLE_WITHOUT_PYTHON },
	{ HL_PATH_PLAIN_PROFILE, HL_FEATURE_PROFILE, IDLE_WITHOUT_PYTHON | HL_FEATURE_OTHER_ALLOCATOR },
	{ HL_PATH_SIZED, HL_FEATURE_PROFILE, IDLE_WITHOUT_PYTHON | HL_FEATURE_OTHER_ALLOCATOR },
	{ HL_PATH_SAMPLED, SAMPLED_PROFILE, SAMPLED_HANDLES },
	{ HL_PATH_SAMPLED_POOLS, SAMPLED_PROFILE, SAMPLED_HANDLES | HL_FEATURE_OTHER_ALLOCATOR },
	{ HL_PATH_PYTHON, HL_FEATURE_PROFILE, PYTHON_HANDLES },
	{ HL_PATH_POOLS, HL_FEATURE_PROFILE, PYTHON_HANDLES | HL_FEATURE_OTHER_ALLOCATOR },
};

/* The features that came up while the program ran. Unlike hl_current, a forked child inherits them. */
static unsigned added_features;

/* The switch has no default, so that the compiler asks for a decision on each new setting. Until it has one,
 * all calls take the general path. */
static unsigned features_of(enum hl_option_id id)
{
	bool is_on = hl_settings.values[id];

	/* clang-format off */
	switch (id) {
	case HL_OPT_FILTER_ENABLED: case HL_OPT_C_MALLOC:
		return is_on ? 0 : HL_FEATURE_GENERAL_ONLY;
	case HL_OPT_STACK_SAMPLING:
		return is_on ? HL_FEATURE_SAMPLING : 0;
	case HL_OPT_TRACE_ENABLED:
		return is_on ? HL_FEATURE_TRACE : 0;
	case HL_OPT_STACK_MODE:
		return HL_SETTING(STACK_MODE) == HL_STACK_BACKTRACE ? 0 : HL_FEATURE_OTHER_UNWINDER;
	case HL_OPT_STACK_SKIP: case HL_OPT_STACK_LIBUNWIND:
		return hl_capture_unwinds_plainly() ? 0 : HL_FEATURE_OTHER_UNWINDER;
	case HL_OPT_STACK_DEPTH: case HL_OPT_PYTHON_STACK: case HL_OPT_PYTHON_MIX:
		return hl_python_stack_is_cacheable() ? 0 : HL_FEATURE_OTHER_PYTHON_STACKS;
	/* These act at the start, at exit, in slow work, in other hooks, or in a step that all paths share. */
	case HL_OPT_OUTPUT_NAME: case HL_OPT_OUTPUT_SNAPSHOT: case HL_OPT_OUTPUT_VERBOSITY:
	case HL_OPT_OUTPUT_CHILD_THRESHOLD: case HL_OPT_OUTPUT_STORAGE: case HL_OPT_OUTPUT_JSON:
	case HL_OPT_OUTPUT_LUA: case HL_OPT_OUTPUT_CALLGRIND: case HL_OPT_OUTPUT_HTML: case HL_OPT_OUTPUT_INDENT:
	case HL_OPT_OUTPUT_STACK_TREE: case HL_OPT_OUTPUT_LOOP_SUPPRESS: case HL_OPT_OUTPUT_CONFIG:
	case HL_OPT_STACK_ENABLED: case HL_OPT_STACK_MEMORY: case HL_OPT_STACK_RESOLVE:
	case HL_OPT_STACK_SAMPLING_BW: case HL_OPT_STACK_SAMPLING_CNT: case HL_OPT_MAX_STACK_ENABLED:
	case HL_OPT_TIME_ENABLED: case HL_OPT_TIME_POINTS: case HL_OPT_TIME_LINEAR_INDEX:
	case HL_OPT_DISTR_ALLOC_SIZE: case HL_OPT_DISTR_REALLOC_JUMP: case HL_OPT_INFO_HIDDEN:
	case HL_OPT_FILTER_EXE: case HL_OPT_FILTER_CHILDS: case HL_OPT_FILTER_RANKS:
	case HL_OPT_DUMP_ON_SIGNAL: case HL_OPT_DUMP_AFTER_SECONDS: case HL_OPT_DUMP_TIME_INTERVAL:
	case HL_OPT_DUMP_ALLOCATION_INTERVAL: case HL_OPT_DUMP_DEALLOCATION_INTERVAL:
	case HL_OPT_DUMP_INUSE_INTERVAL: case HL_OPT_DUMP_ON_SYS_FULL_AT: case HL_OPT_DUMP_ON_APP_USING_RSS:
	case HL_OPT_DUMP_ON_APP_USING_VIRT: case HL_OPT_DUMP_ON_APP_USING_REQ:
	case HL_OPT_DUMP_ON_THREAD_STACK_USING: case HL_OPT_DUMP_ON_ALLOC_COUNT: case HL_OPT_DUMP_WATCH_DOG:
	case HL_OPT_PYTHON_INSTRU: case HL_OPT_PYTHON_OBJ: case HL_OPT_PYTHON_MEM: case HL_OPT_PYTHON_RAW:
	case HL_OPT_NAMES_KEEP: case HL_OPT_TOOLS_NM: case HL_OPT_TOOLS_NM_MAX_SIZE: case HL_OPT_C_MMAP:
	case HL_OPT_C_BUILT_IN: case HL_OPT_C_PAGES: case HL_OPT_C_POOLS: case HL_OPT_PYTHON_WORKERS:
	case HL_OPTION_COUNT:
		return 0;
	}
	/* clang-format on */
	return HL_FEATURE_GENERAL_ONLY;
}

static unsigned select_paths(enum hl_mode mode, unsigned features)
{
	unsigned paths = 0;

	features |= (mode == HL_MODE_PROFILE ? HL_FEATURE_PROFILE : 0) |
	            (hl_allocator.is_glibc ? 0 : HL_FEATURE_OTHER_ALLOCATOR);
	for (int id = 0; id < HL_OPTION_COUNT; id++)
		features |= features_of(id);
	for (size_t i = 0; mode > HL_MODE_OFF && i < sizeof rules / sizeof *rules; i++)
		if ((features & ~rules[i].allows) == rules[i].needs)
			paths |= rules[i].path;
	return paths;
}

void hl_paths_set_mode(enum hl_mode mode)
{
	HL_PUBLISH(hl_current.paths, select_paths(mode, HL_ACQUIRE(added_features)));
	HL_PUBLISH(hl_current.mode, mode);
}

/* A feature only ever closes paths, so threads can add theirs in any order. */
void hl_paths_add_feature(enum hl_feature feature)
{
	if (HL_ACQUIRE(added_features) & feature)
		return;
	__atomic_and_fetch(&hl_current.paths, select_paths(HL_ACQUIRE(hl_current.mode), feature),
	                   __ATOMIC_SEQ_CST);
	__atomic_or_fetch(&added_features, feature, __ATOMIC_RELEASE);
}
