#include "report/analyse/leaks/built_in.h"

#include "report/analyse/blame/runtime.h"
#include "report/util/memory.h"
#include "report/util/path.h"
#include "report/util/patterns.h"

#include <string.h>

enum { MAX_PATTERNS = 12, MAX_DEPTH = 64 };

/* Functions of glibc and libstdc++ that never hand their caller a block to free, without their leading
 * underscores. Each kind lists exported names too, since a stripped libc has no others. */
static const struct {
	const char *kind, *patterns[MAX_PATTERNS + 1]; /* ends with NULL */
} kinds[] = {
	{ "stdio buffers",
	  { "IO_file_doallocate", "IO_wfile_doallocate", "std::ios_base::sync_with_stdio(*" } },
	{ "name service (NSS)",
	  { "nss_*", "getpwnam*", "getpwuid*", "getgrnam*", "getgrgid*", "gethostbyname*", "getservbyname*",
	    "getprotobyname*", "resolv_conf_*", "res_vinit", "resolv_context_get*" } },
	{ "locale data",
	  { "setlocale", "nl_find_locale", "nl_load_locale*", "gconv_read_conf", "gconv_load_conf",
	    "wcsmbs_load_conv", "textdomain", "bindtextdomain", "dcigettext", "dcgettext" } },
	{ "time zone data",
	  { "tzset*", "tz_convert", "tzfile_read", "localtime*", "gmtime*", "mktime", "timelocal",
	    "ctime*" } },
	{ "dlerror's message", { "dlsym", "dlvsym" } },
	{ "printf extensions", { "register_printf_*" } },
	{ "exit handlers", { "new_exitfn", "cxa_atexit", "on_exit" } },
};

/* Functions that call the program's code. They seem to allocate if it ends in a tail call of malloc. */
static const char *const callback_callers[] = { "call_init*", "dl_init",     "dl_call_fini",
	                                        "dl_fini",    "IO_cookie_*", NULL };

static bool is_any_of(const char *const *patterns, const char *function)
{
	if (!function)
		return false;
	if (hl_starts_with(function, "__GI_"))
		function += strlen("__GI_");
	return hl_matches_any(patterns, function + strspn(function, "_"));
}

static bool is_in_libstdcxx(const struct hl_frame *frame)
{
	return frame->module && hl_starts_with(hl_path_name(frame->module), "libstdc++.so");
}

/* libstdc++'s reserve for exceptions. In a stripped libstdc++, its constructor is the only unnamed function
 * that the loader calls and that calls malloc. */
static bool is_emergency_pool(const struct hl_stacks *stacks, uint32_t node)
{
	const struct hl_frame *frame = hl_stacks_innermost(stacks, node);
	uint32_t caller = hl_stacks_node(stacks, node)->parent;

	if (frame->function)
		return strcmp(frame->function, "_GLOBAL__sub_I_eh_alloc.cc") == 0 ||
		       (strstr(frame->function, "pool::pool") && frame->file &&
		        hl_ends_with(frame->file, "/eh_alloc.cc"));
	return is_in_libstdcxx(frame) && caller && hl_frame_is_in_loader(hl_stacks_innermost(stacks, caller));
}

/* The functions that are matched here call none of the program's code. */
static bool is_rust_start_up(const struct hl_stacks *stacks, uint32_t node)
{
	for (size_t depth = 0; node && depth < MAX_DEPTH;
	     depth++, node = hl_stacks_node(stacks, node)->parent) {
		const char *function = hl_stacks_innermost(stacks, node)->function;
		if (function &&
		    (strcmp(function, "std::rt::init") == 0 ||
		     (hl_starts_with(function, "std::sys::") && strstr(function, "::stack_overflow::"))))
			return true;
	}
	return false;
}

/* The OpenMP runtime allocates its own state through a helper, and so with two or more frames. Where a
 * parallel region or a task ends in a tail call of malloc, the runtime's function that ran it seems to be the
 * caller. That block is the program's. */
static bool is_openmp_state(const struct hl_stacks *stacks, uint32_t node)
{
	static const char *const runners[] = { "gomp_thread_start",     "gomp_barrier_handle_tasks",
		                               "gomp_task_maybe_wait*", "GOMP_*",
		                               "kmp_invoke_*",          NULL };
	static const char *const for_the_program[] = {
		"omp_*alloc",  "omp_init_allocator", "GOMP_alloc",  "kmp_malloc", "kmp_calloc",
		"kmp_realloc", "kmp_aligned_malloc", "kmpc_*alloc", "acc_*",      NULL
	};
	size_t depth = 0;

	if (is_any_of(runners, hl_stacks_innermost(stacks, node)->function))
		return false;
	for (; node && depth < MAX_DEPTH && hl_frame_is_openmp_runtime(hl_stacks_innermost(stacks, node));
	     depth++, node = hl_stacks_node(stacks, node)->parent) {
		const char *function = hl_stacks_innermost(stacks, node)->function;
		if (is_any_of(for_the_program, function) && !strstr(function, "_task_alloc"))
			return false;
	}
	return depth > 1 || (depth && node && hl_frame_is_in_loader(hl_stacks_innermost(stacks, node)));
}

/* Python does not unload its modules. The top level of the user's own module is the user's code, though. */
static bool is_python_import(const struct hl_stacks *stacks, uint32_t node)
{
	for (size_t depth = 0; node && depth < MAX_DEPTH;
	     depth++, node = hl_stacks_node(stacks, node)->parent) {
		const struct hl_frame *frame = hl_stacks_innermost(stacks, node);
		bool may_hide_own_code = frame->marker == HL_MARKER_GAP && stacks->owner_rules.has_own_code;
		if (frame->priority >= HL_PRIORITY_STRING || frame->owner == HL_OWNER_USER ||
		    may_hide_own_code)
			return false;
		if (frame->priority == HL_PRIORITY_STANDARD && frame->function &&
		    strcmp(frame->function, HL_PYTHON_IMPORTER) == 0)
			return true;
	}
	return false;
}

/* The kind of block that glibc or libstdc++ keeps for itself, or NULL. */
static const char *system_kind(const struct hl_stacks *stacks, uint32_t node)
{
	for (size_t depth = 0; node && depth < MAX_DEPTH;
	     depth++, node = hl_stacks_node(stacks, node)->parent) {
		const struct hl_frame *frame = hl_stacks_innermost(stacks, node);
		if (hl_frame_is_in_loader(frame))
			return depth || is_any_of(callback_callers, frame->function) ? NULL
			                                                             : "the loader's tables";
		if ((!hl_frame_is_in_libc(frame) && !is_in_libstdcxx(frame)) ||
		    is_any_of(callback_callers, frame->function))
			break;
		for (size_t i = 0; i < HL_COUNT_OF(kinds); i++)
			if (is_any_of(kinds[i].patterns, frame->function))
				return kinds[i].kind;
	}
	return NULL;
}

const char *hl_built_in_suppression(const struct hl_stacks *stacks, uint32_t node)
{
	if (is_emergency_pool(stacks, node))
		return "libstdc++'s emergency pool";
	if (hl_stacks_innermost(stacks, node)->priority == HL_PRIORITY_INTERPRETER &&
	    !hl_stacks_node(stacks, node)->parent)
		return "the tables of Python's allocator";
	if (is_openmp_state(stacks, node))
		return "OpenMP's threads and tables";
	if (is_rust_start_up(stacks, node))
		return "Rust's start-up";

	const char *kind = system_kind(stacks, node);
	return !kind && stacks->has_python && is_python_import(stacks, node) ? "Python's imports" : kind;
}
