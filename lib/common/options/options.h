/* options.h: every option, declared once. The library's variables, the launcher's -O and --help, and the man
 * page all come from this table. */
#ifndef HL_COMMON_OPTIONS_OPTIONS_H
#define HL_COMMON_OPTIONS_OPTIONS_H

#include "common/sys/strbuf.h"

enum hl_option_type {
	HL_TYPE_BOOL,
	HL_TYPE_COUNT,
	HL_TYPE_SIZE,    /* bytes, also when given as a percentage */
	HL_TYPE_QUOTA,   /* a size from HL_LEAST_QUOTA on, 0 or HL_AUTO */
	HL_TYPE_TIME,    /* nanoseconds */
	HL_TYPE_SIGNALS, /* bit N-1 for signal N */
	HL_TYPE_CHOICE,  /* the index of the choice */
	/* The value of the types from here on is the length of their text. */
	HL_TYPE_PATH,
	HL_TYPE_GLOB,
	HL_TYPE_RANKS,
};

#define HL_VARIABLE_PREFIX "HEAPLINE_"

/* X(id, which gives the variable; key; type; default; help; further fields of struct hl_option) */
#define HL_OPTIONS(X) \
	X(OUTPUT_NAME, "output:name", HL_TYPE_PATH, "", \
	  "The record's file. %p is the pid, %r the rank, %h the host and %e the program. As in Slurm, " \
	  "%j is the job, %A an array's job, %a its task and %s the step. As in MALT, " \
	  "%1 is the program, %2 the rank or else the pid, and %3 the extension", \
	  .short_variable = "HEAPLINE_OUTPUT") \
	X(OUTPUT_SNAPSHOT, "output:snapshot", HL_TYPE_BOOL, "true", \
	  "Write the record at start and as the peak grows, not only at exit", \
	  .short_variable = "HEAPLINE_SNAPSHOT") \
	X(OUTPUT_VERBOSITY, "output:verbosity", HL_TYPE_CHOICE, "default", \
	  "What goes to stderr: nothing; the summary line and warnings; or also each process's line, " \
	  "allocator and files", \
	  .choices = "silent|default|verbose") \
	X(OUTPUT_CHILD_THRESHOLD, "output:child-threshold", HL_TYPE_SIZE, "1M", \
	  "Peak from which a descendant prints a summary line, and an image replaced by exec is kept") \
	X(OUTPUT_STORAGE, "output:storage", HL_TYPE_CHOICE, "auto", \
	  "Keep the profile in a mapping of its file, or in memory and write it out now and then. " \
	  "auto maps it on local file systems", \
	  .choices = "auto|mapped|unmapped") \
	X(OUTPUT_JSON, "output:json", HL_TYPE_BOOL, "false", \
	  "At exit, have heapline-report write JSON beside the record") \
	X(OUTPUT_LUA, "output:lua", HL_TYPE_BOOL, "false", "At exit, write Lua beside the record") \
	X(OUTPUT_CALLGRIND, "output:callgrind", HL_TYPE_BOOL, "false", \
	  "At exit, write a file for KCachegrind beside the record") \
	X(OUTPUT_HTML, "output:html", HL_TYPE_BOOL, "false", "At exit, write a web page beside the record") \
	X(OUTPUT_INDENT, "output:indent", HL_TYPE_BOOL, "false", "Indent the JSON") \
	X(OUTPUT_STACK_TREE, "output:stack-tree", HL_TYPE_BOOL, "false", \
	  "In the JSON, hold stacks as a tree of nodes, which is smaller") \
	X(OUTPUT_LOOP_SUPPRESS, "output:loop-suppress", HL_TYPE_BOOL, "false", \
	  "In reports, fold recursion, direct or in cycles, into one turn") \
	X(OUTPUT_CONFIG, "output:config", HL_TYPE_BOOL, "false", \
	  "At exit, write the settings beside the record, as INI") \
	X(STACK_ENABLED, "stack:enabled", HL_TYPE_BOOL, "false", \
	  "Record stacks and write the profile. The launcher turns this on") \
	X(STACK_MODE, "stack:mode", HL_TYPE_CHOICE, "backtrace", \
	  "How stacks are taken: by unwinding; from the calls that -finstrument-functions adds; not at " \
	  "all; or from Python's frames alone", \
	  .choices = "backtrace|enter-exit|none|python") \
	X(STACK_DEPTH, "stack:depth", HL_TYPE_COUNT, "256", \
	  "Innermost frames kept of each stack. A cut stack is marked", .min = 1, .max = 16384) \
	X(STACK_MEMORY, "stack:memory", HL_TYPE_QUOTA, "auto", \
	  "What stacks, threads, tags, code, moments and dumps may take, in memory and in the file. Near " \
	  "it, new stacks are shortened and marked. auto is 64M or a twentieth of the peak heap, and at " \
	  "most a sixteenth of a limit on the process's memory. 0 is no limit") \
	X(STACK_SKIP, "stack:skip", HL_TYPE_COUNT, "4", \
	  "Inner frames dropped, counted as in MALT, where 4 stands for the profiler's own. So 5 hides one " \
	  "wrapper", \
	  .max = 1024) \
	X(STACK_LIBUNWIND, "stack:libunwind", HL_TYPE_BOOL, "false", "Unwind with the system's libunwind") \
	X(STACK_RESOLVE, "stack:resolve", HL_TYPE_BOOL, "false", \
	  "At exit, have heapline-report write a pack, so that names outlive the binaries") \
	X(STACK_SAMPLING, "stack:sampling", HL_TYPE_BOOL, "false", \
	  "Take the stacks of random allocations only, and scale them to estimates. Totals stay exact", \
	  .other_key = "sampling:enabled", .other_variable = "HEAPLINE_SAMPLING_ENABLED") \
	X(STACK_SAMPLING_BW, "stack:sampling-bw", HL_TYPE_SIZE, "4093", \
	  "Mean bytes between samples; 0 for none", .other_key = "sampling:volume", \
	  .other_variable = "HEAPLINE_SAMPLING_VOLUME") \
	X(STACK_SAMPLING_CNT, "stack:sampling-cnt", HL_TYPE_COUNT, "571", \
	  "Mean calls between samples; 0 for none", .max = 1000000000, .other_key = "sampling:count", \
	  .other_variable = "HEAPLINE_SAMPLING_COUNT") \
	X(MAX_STACK_ENABLED, "max-stack:enabled", HL_TYPE_BOOL, "true", \
	  "Keep each thread's deepest stack use, with its frames and their sizes") \
	X(TIME_ENABLED, "time:enabled", HL_TYPE_BOOL, "true", \
	  "Keep a timeline of the heap, RSS, virtual size and calls") \
	X(TIME_POINTS, "time:points", HL_TYPE_COUNT, "512", \
	  "Most points on the timeline, however long the run", .min = 8, .max = 65536) \
	X(TIME_LINEAR_INDEX, "time:linear-index", HL_TYPE_BOOL, "false", \
	  "The timeline's axis counts calls, not seconds", .other_key = "time:linar-index", \
	  .other_variable = "HEAPLINE_TIME_LINAR_INDEX") \
	X(DISTR_ALLOC_SIZE, "distr:alloc-size", HL_TYPE_BOOL, "true", \
	  "Keep a histogram of requested sizes: exact up to 4 KiB, in fine buckets above") \
	X(DISTR_REALLOC_JUMP, "distr:realloc-jump", HL_TYPE_BOOL, "true", \
	  "Keep a histogram of realloc's old and new sizes") \
	X(TRACE_ENABLED, "trace:enabled", HL_TYPE_BOOL, "false", \
	  "Also write every event to a file of its own", .other_key = "trace:enable", \
	  .other_variable = "HEAPLINE_TRACE_ENABLE") \
	X(INFO_HIDDEN, "info:hidden", HL_TYPE_BOOL, "false", \
	  "Keep the host, command line, user and folders out of everything written", \
	  .other_key = "info:enabled", .other_variable = "HEAPLINE_INFO_ENABLED") \
	X(FILTER_EXE, "filter:exe", HL_TYPE_GLOB, "", "Record only programs with this name or glob") \
	X(FILTER_CHILDS, "filter:childs", HL_TYPE_BOOL, "true", "Record descendants", \
	  .other_key = "filter:children", .other_variable = "HEAPLINE_FILTER_CHILDREN") \
	X(FILTER_ENABLED, "filter:enabled", HL_TYPE_BOOL, "true", \
	  "Threads start with recording on. See heapline_enable") \
	X(FILTER_RANKS, "filter:ranks", HL_TYPE_RANKS, "", "Record only these MPI ranks") \
	X(DUMP_ON_SIGNAL, "dump:on-signal", HL_TYPE_SIGNALS, "", \
	  "Dump on these signals, by name or number. The value help lists them") \
	X(DUMP_AFTER_SECONDS, "dump:after-seconds", HL_TYPE_TIME, "0", \
	  "Dump once after this time, even if the program is idle") \
	X(DUMP_TIME_INTERVAL, "dump:time-interval", HL_TYPE_TIME, "0", \
	  "Dump every so many seconds, even if the program is idle") \
	X(DUMP_ALLOCATION_INTERVAL, "dump:allocation-interval", HL_TYPE_SIZE, "0", \
	  "Dump when this much was allocated since the last interval's dump") \
	X(DUMP_DEALLOCATION_INTERVAL, "dump:deallocation-interval", HL_TYPE_SIZE, "0", \
	  "Dump when this much was freed since the last interval's dump") \
	X(DUMP_INUSE_INTERVAL, "dump:inuse-interval", HL_TYPE_SIZE, "0", \
	  "Dump when the heap is this much above the highest at any interval's dump") \
	X(DUMP_ON_SYS_FULL_AT, "dump:on-sys-full-at", HL_TYPE_SIZE, "", \
	  "Dump when the machine's or the cgroup's memory in use, cache aside, reaches this") \
	X(DUMP_ON_APP_USING_RSS, "dump:on-app-using-rss", HL_TYPE_SIZE, "", "Dump when RSS reaches this") \
	X(DUMP_ON_APP_USING_VIRT, "dump:on-app-using-virt", HL_TYPE_SIZE, "", \
	  "Dump when the virtual size reaches this") \
	X(DUMP_ON_APP_USING_REQ, "dump:on-app-using-req", HL_TYPE_SIZE, "", \
	  "Dump when the heap in use reaches this") \
	X(DUMP_ON_THREAD_STACK_USING, "dump:on-thread-stack-using", HL_TYPE_SIZE, "", \
	  "Dump when one thread's stack reaches this") \
	X(DUMP_ON_ALLOC_COUNT, "dump:on-alloc-count", HL_TYPE_COUNT, "", \
	  "Dump each time that this many more allocations were made", .max = INT64_MAX) \
	X(DUMP_WATCH_DOG, "dump:watch-dog", HL_TYPE_BOOL, "false", \
	  "Check the thresholds from a thread as well, not only during allocations") \
	X(PYTHON_INSTRU, "python:instru", HL_TYPE_BOOL, "true", \
	  "Show Python frames when the program is, or embeds, CPython", .other_key = "python:enabled", \
	  .other_variable = "HEAPLINE_PYTHON_ENABLED") \
	X(PYTHON_STACK, "python:stack", HL_TYPE_CHOICE, "backtrace", \
	  "Read the interpreter's frames, which enter-exit also means, or not", \
	  .choices = "backtrace|enter-exit|none") \
	X(PYTHON_MIX, "python:mix", HL_TYPE_BOOL, "false", \
	  "Interleave native and Python frames. Otherwise only the extension function that allocated is " \
	  "native") \
	X(PYTHON_OBJ, "python:obj", HL_TYPE_BOOL, "true", \
	  "Count the small blocks of Python's object allocator") \
	X(PYTHON_MEM, "python:mem", HL_TYPE_BOOL, "true", \
	  "Count the small blocks of Python's mem allocator") \
	X(PYTHON_RAW, "python:raw", HL_TYPE_BOOL, "true", "Count the blocks of Python's raw allocator") \
	X(PYTHON_WORKERS, "python:workers", HL_TYPE_BOOL, "true", \
	  "Charge what native threads allocate to the Python line that waits for them") \
	X(NAMES_KEEP, "names:keep", HL_TYPE_SIZE, "2G", \
	  "Room in the user's cache for the symbols and DWARF of profiled binaries, so that names " \
	  "outlive a rebuild. 0 keeps none") \
	X(TOOLS_NM, "tools:nm", HL_TYPE_BOOL, "true", \
	  "Let heapline-report --globals list the largest global and thread-local variables") \
	X(TOOLS_NM_MAX_SIZE, "tools:nm-max-size", HL_TYPE_SIZE, "50M", "Skip larger binaries for that list") \
	X(C_MALLOC, "c:malloc", HL_TYPE_BOOL, "true", "Count malloc and its family") \
	X(C_MMAP, "c:mmap", HL_TYPE_BOOL, "true", \
	  "Record the program's own mmap, mremap and munmap with their stacks, apart from the heap") \
	X(C_BUILT_IN, "c:built-in", HL_TYPE_BOOL, "true", \
	  "Count the blocks of a jemalloc, mimalloc, tcmalloc or TBB allocator that is built into a " \
	  "binary. heapline patches its code") \
	X(C_PAGES, "c:pages", HL_TYPE_BOOL, "true", \
	  "Charge resident pages outside the heap to the code that was running while they grew") \
	X(C_POOLS, "c:pools", HL_TYPE_BOOL, "true", "Record the blocks that the program's own pools tell of")

#define HL_OPTION_ID(id, ...) HL_OPT_##id,
enum hl_option_id { HL_OPTIONS(HL_OPTION_ID) HL_OPTION_COUNT };

#define HL_AUTO UINT64_MAX
enum { HL_LEAST_QUOTA = 1 << 20 };

/* stack:skip counts this many frames as the profiler's own, as MALT does. */
enum { HL_OWN_FRAMES = 4 };

/* The values of the choices, in the order of their rows above. */
enum hl_verbosity { HL_SILENT, HL_NORMAL, HL_VERBOSE };
enum hl_stack_mode { HL_STACK_BACKTRACE, HL_STACK_ENTER_EXIT, HL_STACK_NONE, HL_STACK_PYTHON };
enum hl_python_mode { HL_PYTHON_MODE_BACKTRACE, HL_PYTHON_MODE_ENTER_EXIT, HL_PYTHON_MODE_NONE };
enum hl_storage { HL_STORAGE_AUTO, HL_STORAGE_MAPPED, HL_STORAGE_UNMAPPED };

struct hl_option {
	const char *variable;
	const char *key;
	enum hl_option_type type;
	const char *fallback;
	const char *help;
	const char *short_variable;             /* takes precedence over `variable` */
	const char *other_key, *other_variable; /* a second spelling; `variable` wins over it */
	const char *choices;                    /* separated by | */
	uint64_t min, max;                      /* of a count */
};

extern const struct hl_option hl_options[HL_OPTION_COUNT];

/* Keys match in any case, and without blanks, - and _. hl_option_find returns NULL for an unknown key. */
bool hl_same_key(const char *a, const char *b);
const struct hl_option *hl_option_find(const char *key);

static inline bool hl_option_is_text(const struct hl_option *option)
{
	return option->type >= HL_TYPE_PATH;
}

/* The longest values that are accepted. A path leaves room for the names of the files in run.procs. */
enum { HL_MAX_TEXT_VALUE = 4096 - 256, HL_MAX_OTHER_VALUE = 255 };

/* False for a bad value. An empty string gives 0, for the options that allow 0. */
bool hl_option_parse(const struct hl_option *option, const char *string, uint64_t *value);

/* Adds the option's help and its second spelling, without a full stop. */
void hl_option_describe(struct hl_strbuf *text, const struct hl_option *option);
/* Adds what a valid value looks like: "true or false". */
void hl_option_describe_values(struct hl_strbuf *text, const struct hl_option *option);

/* The option's text in `environment`, or NULL. *variable is the name that gave it. */
const char *hl_option_lookup(const struct hl_option *option, char *const *environment, const char **variable);

/* getenv for any environment. */
const char *hl_environment_get(char *const *environment, const char *name);

#endif
