#include "report/analyse/leftovers.h"

#include "report/analyse/rules.h"
#include "report/analyse/startup.h"
#include "report/util/path.h"

#include <string.h>

enum { MAX_PATTERNS = 12, MAX_DEPTH = 64 };

/* Without leading underscores. Each kind has exported names too, which is all that a stripped libc has.
 * None of these hands its caller a block to free. */
static const struct {
	const char *kind, *patterns[MAX_PATTERNS];
} kinds[] = {
	{ "stdio buffers",
	  { "^IO_file_doallocate$", "^IO_wfile_doallocate$", "^std::ios_base::sync_with_stdio(" } },
	{ "name service (NSS)",
	  { "^nss_", "^getpwnam", "^getpwuid", "^getgrnam", "^getgrgid", "^gethostbyname", "^getservbyname",
	    "^getprotobyname", "^resolv_conf_", "^res_vinit$", "^resolv_context_get" } },
	{ "locale data",
	  { "^setlocale$", "^nl_find_locale$", "^nl_load_locale", "^gconv_read_conf$", "^gconv_load_conf$",
	    "^wcsmbs_load_conv$", "^textdomain$", "^bindtextdomain$", "^dcigettext$", "^dcgettext$" } },
	{ "time zone data",
	  { "^tzset", "^tz_convert$", "^tzfile_read$", "^localtime", "^gmtime", "^mktime$", "^timelocal$",
	    "^ctime" } },
	{ "printf extensions", { "^register_printf_" } },
	{ "exit handlers", { "^new_exitfn$", "^cxa_atexit$", "^on_exit$" } },
};

/* These call the program's code. If that ends in a tail call, it leaves no frame of its own. */
static const char *const callback_callers[MAX_PATTERNS] = { "^call_init", "^dl_init$", "^dl_call_fini$",
	                                                    "^dl_fini$", "^IO_cookie_" };

static bool is_any_of(const char *const *patterns, const char *function)
{
	if (!function)
		return false;
	if (hl_starts_with(function, "__GI_"))
		function += strlen("__GI_");
	function += strspn(function, "_");
	for (size_t i = 0; i < MAX_PATTERNS && patterns[i]; i++)
		if (hl_rule_matches(patterns[i], function))
			return true;
	return false;
}

static bool is_in_libstdcxx(const struct hl_frame *frame)
{
	return frame->module && hl_starts_with(hl_path_name(frame->module), "libstdc++.so");
}

/* Stripped, it is the one function without a name that the loader calls and that calls malloc. */
static bool is_emergency_pool(const struct hl_stacks *stacks, uint32_t node)
{
	const struct hl_frame *frame = hl_stacks_innermost(stacks, node);
	uint32_t caller = hl_stacks_node(stacks, node)->parent;

	if (frame->function)
		return hl_rule_matches("^_GLOBAL__sub_I_eh_alloc.cc$", frame->function) ||
		       (hl_rule_matches("pool::pool", frame->function) &&
		        hl_rule_matches("/eh_alloc.cc$", frame->file));
	return is_in_libstdcxx(frame) && caller && hl_frame_is_in_loader(hl_stacks_innermost(stacks, caller));
}

/* These call none of the program's code. */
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

const char *hl_leftover_kind(const struct hl_stacks *stacks, uint32_t node)
{
	if (is_emergency_pool(stacks, node))
		return "libstdc++'s emergency pool";
	if (hl_stacks_innermost(stacks, node)->standing == HL_STANDING_INTERPRETER &&
	    !hl_stacks_node(stacks, node)->parent)
		return "the tables of Python's allocator";
	if (is_rust_start_up(stacks, node))
		return "Rust's start-up";
	for (size_t depth = 0; node && depth < MAX_DEPTH;
	     depth++, node = hl_stacks_node(stacks, node)->parent) {
		const struct hl_frame *frame = hl_stacks_innermost(stacks, node);
		if (hl_frame_is_in_loader(frame))
			return depth || is_any_of(callback_callers, frame->function) ? NULL
			                                                             : "the loader's tables";
		if ((!hl_frame_is_in_libc(frame) && !is_in_libstdcxx(frame)) ||
		    is_any_of(callback_callers, frame->function))
			break;
		for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
			if (is_any_of(kinds[i].patterns, frame->function))
				return kinds[i].kind;
	}
	return NULL;
}
