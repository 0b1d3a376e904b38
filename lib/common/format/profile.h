/* profile.h: the layout of a .hlprof file. docs/reference/formats.md says how to read one.
 *
 * A header, then chunks. A table is all the chunks of one type. Everything is little-endian. An entry is
 * written before the count that publishes it, and after whatever it refers to, so the file is valid after
 * any instruction. Ids start at 1, and 0 means none. */
#ifndef HL_COMMON_FORMAT_PROFILE_H
#define HL_COMMON_FORMAT_PROFILE_H

#include <stddef.h>
#include <stdint.h>

#define HL_PROFILE_MAGIC "\x89HLPROF\n"
enum { HL_PROFILE_MAGIC_SIZE = 8, HL_PROFILE_VERSION = 1, HL_CHUNK_ALIGN = 64 };

/* The library writes no more than this, even with no quota, and the report's limits follow from it. */
#define HL_LARGEST_QUOTA ((uint64_t)4 << 30)
enum { HL_LARGEST_HISTORY = 512 << 20 };

enum hl_state {
	HL_STATE_STARTED = 0, /* running, or dead without having exited */
	HL_STATE_EXITED = 1,
	HL_STATE_REPLACED = 2, /* by exec */
};

enum hl_profile_flag {
	HL_FLAG_ROOT = 1 << 0,     /* the run, or one rank of it, began with this process */
	HL_FLAG_FORKED = 1 << 1,   /* a child of fork that has not called exec */
	HL_FLAG_UNMAPPED = 1 << 2, /* written now and then, so stale unless the process ended in order */
	HL_FLAG_THREADS = 1 << 3,  /* several threads allocated: the peak is within 0.05% */
	HL_FLAG_ARGUMENTS_CUT = 1 << 4,
	HL_FLAG_MAPPINGS = 1 << 5,      /* the program's own mappings are recorded */
	HL_FLAG_MAPPINGS_LOST = 1 << 6, /* some of the program's mappings are missing */
	HL_FLAG_SAMPLED = 1 << 7,       /* cells hold estimates, except those of HL_SUBJECT_TOTALS */
	HL_FLAG_PARTIAL = 1 << 8,       /* some allocations were left out, as the program or its user asked */
	HL_FLAG_TAGS_LOST = 1 << 9,     /* some tags were not stored: the enclosing tags have their costs */
	HL_FLAG_ROOT_LEFT_OUT = 1 << 10,    /* a filter left out the first process of its run */
	HL_FLAG_PYTHON_JIT = 1 << 11,       /* generated code called Python's allocator */
	HL_FLAG_SECOND_PYTHON = 1 << 12,    /* another CPython ran beside the one that was read */
	HL_FLAG_CHILDREN_LOST = 1 << 13,    /* some children have no entry in HL_CHUNK_CHILDREN */
	HL_FLAG_RAW_EXIT = 1 << 14,         /* its runtime exits by a system call that heapline cannot see */
	HL_FLAG_UNSEEN_ESTIMATED = 1 << 16, /* most_unseen_kib was not all measured */
	HL_FLAG_POOLS = 1 << 17,            /* the program has told of blocks in its own pools */
	HL_FLAG_POOLS_LOST = 1 << 18,       /* some of those are missing */
	HL_FLAG_DESCENDANTS_BARRED = 1 << 20, /* it forked or called exec where no new file could be made */
	HL_FLAG_PAGES = 1 << 21,      /* resident pages outside the heap are charged to the running code */
	HL_FLAG_PAGES_LOST = 1 << 22, /* some of those are missing */

	/* What was given up to stay within stack:memory. */
	HL_FLAG_SHORTENED = 1 << 24,      /* some stacks have a frame of the kind HL_FRAME_GAP */
	HL_FLAG_CELLS_SHARED = 1 << 25,   /* some shortened stacks have cells without a thread or tag */
	HL_FLAG_THREADS_FOLDED = 1 << 26, /* some threads are listed under a pattern of their name */
	HL_FLAG_TAGS_FOLDED = 1 << 27,    /* some tags are listed under a pattern of their name */
	HL_FLAG_UNLISTED = 1 << 28,       /* some code has frames of the kind HL_FRAME_UNLISTED */
	HL_FLAG_DUMPS_THINNED = 1 << 29,  /* some dumps were merged into the next */
	HL_FLAGS_OF_QUOTA = 0x3f << 24,
};

/* Why a profile holds less than it should. */
enum hl_loss {
	HL_LOSS_FILE = 1 << 0,   /* the file could not grow; loss_errno says why */
	HL_LOSS_MEMORY = 1 << 1, /* heapline got no memory for its tables */
	HL_LOSS_BUSY = 1 << 2,   /* a call came while heapline was interrupted, by a signal for example */
	HL_LOSS_FREES = 1 << 3,  /* some frees were charged inexactly: live and peak bytes are estimates */
	HL_LOSS_UNSEEN = 1 << 4, /* the program also allocates or frees by ways that have no hook */
	HL_LOSS_QUOTA = 1 << 8,  /* stack:memory had no room even for a shortened stack */
};

/* The heap compared with the kernel's figures, up to the latest reading of RSS. All zero if there was none.
 * Unseen memory is private resident memory that is not a block, the allocator's free space, a stack or a
 * global. */
struct hl_rss_check {
	uint32_t hwm_kib;      /* VmHWM at the latest reading */
	uint32_t peak_rss_kib; /* the most that was resident, less heapline's own */
	uint32_t most_unseen_kib, last_unseen_kib;
};

/* The most RSS that a heap can take, given its bytes and blocks: with headers and a little waste. */
static inline uint64_t hl_heap_with_overhead(uint64_t bytes, uint64_t blocks)
{
	return bytes + bytes / 32 + (blocks < bytes / 24 ? blocks * 8 : bytes / 3);
}

struct hl_space_peak {
	uint64_t bytes;
	uint32_t epoch; /* as peak_epoch, for the cells of the space */
	uint32_t reserved;
};

/* A header may end after `descendants`. The fields that it lacks are 0. */
enum { HL_SHORTEST_HEADER = 256 };

struct hl_profile_header {
	char magic[HL_PROFILE_MAGIC_SIZE];
	uint32_t version;
	uint32_t header_size; /* where the first chunk starts */
	uint64_t used_size;   /* where the last chunk ends */
	uint64_t run_id;      /* equal in all processes of a run; the low half is the tag in file names */
	uint64_t start_unix_ns;
	uint64_t start_ticks; /* field 22 of /proc/PID/stat, or 0: tells a reused pid apart */
	int32_t pid, parent_pid;
	int32_t rank, rank_count; /* -1 if unknown */

	uint64_t peak_bytes;
	uint64_t peak_epoch; /* cells hold its low half */
	uint64_t peak_time_ns;
	uint64_t elapsed_ns;                        /* at the end, or when the clock was last read */
	int64_t vmhwm_bytes, vmrss_bytes;           /* as of elapsed_ns; -1 if unknown */
	uint64_t inherited_bytes, inherited_blocks; /* live in the parent at fork */

	uint32_t state;  /* enum hl_state */
	uint32_t flags;  /* enum hl_profile_flag */
	uint32_t losses; /* enum hl_loss */
	uint32_t loss_errno;
	uint32_t machine;                                   /* ELF e_machine */
	uint32_t stack_depth;                               /* stacks were cut to this many frames */
	uint32_t host, job, boot_id, executable, allocator; /* strings; allocator is a library's path */
	uint32_t arguments, argument_count;                 /* consecutive strings; 0 with a command chunk */
	uint32_t pid_namespace; /* the inode of /proc/self/ns/pid, or 0: `pid` means something only there */
	uint64_t mapped_peak_bytes;
	uint32_t mapped_epoch;   /* as peak_epoch, for the cells of mappings */
	uint32_t suppressions;   /* a string: what the program's __lsan_default_suppressions returned */
	uint64_t quiet_since_ns; /* the heap changed little from then on; 0 if unknown */
	uint32_t settings;       /* a string: a key=number line for each setting that is not at its default */
	uint32_t python_version; /* as sys.hexversion; 0 if none was found, or it is unknown */
	uint32_t python_trouble; /* enum hl_python_trouble */
	uint32_t exit_code;      /* 1 + the status that it passed to exit; 0 if unknown */
	uint32_t reserved[3];
	struct hl_rss_check rss_check;
	uint32_t descendants; /* in a run's root: how many profiles run.procs had when it exited */
	struct hl_space_peak pools, pages, reserved_peaks[2];
};

enum hl_chunk_type {
	HL_CHUNK_PADDING = 0,
	HL_CHUNK_STRINGS = 1,      /* bytes; a string's id is that of its first byte, and a NUL ends it */
	HL_CHUNK_MODULES = 2,      /* struct hl_module_entry */
	HL_CHUNK_FRAMES = 3,       /* struct hl_frame_entry */
	HL_CHUNK_NODES = 4,        /* struct hl_node_entry */
	HL_CHUNK_THREADS = 5,      /* struct hl_thread_entry */
	HL_CHUNK_CELLS = 6,        /* struct hl_cell; ids rise, with gaps */
	HL_CHUNK_REMOTES = 7,      /* struct hl_cell, to be added to the cell that its subject names */
	HL_CHUNK_SIZES = 8,        /* uint64_t calls; an id is a size bucket, and these chunks add up */
	HL_CHUNK_TIMELINE = 9,     /* struct hl_point */
	HL_CHUNK_TAGS = 10,        /* struct hl_tag_entry */
	HL_CHUNK_FUNCTIONS = 11,   /* struct hl_function_entry, of python.h */
	HL_CHUNK_MAPPINGS = 12,    /* struct hl_cell; a block is a contiguous part of a mapping */
	HL_CHUNK_TAGGINGS = 13,    /* struct hl_tagging */
	HL_CHUNK_MOMENTS = 14,     /* struct hl_moment_entry */
	HL_CHUNK_FRAGMENTS = 15,   /* struct hl_fragment */
	HL_CHUNK_RESIDENCY = 16,   /* struct hl_residency */
	HL_CHUNK_REALLOCS = 17,    /* as HL_CHUNK_SIZES; an id is old class * HL_SIZE_CLASSES + new class */
	HL_CHUNK_DUMPS = 18,       /* struct hl_numbered_dump */
	HL_CHUNK_STACK_USAGE = 19, /* types 19 and 20: see stack_usage.h */
	HL_CHUNK_STACK_USAGE_FRAMES = 20,
	HL_CHUNK_COMMAND = 21,    /* bytes: a struct hl_command_entry */
	HL_CHUNK_DUMP_SLOTS = 24, /* struct hl_dump_slot */
	HL_CHUNK_CHILDREN = 25,   /* struct hl_child_entry, of child_entry.h */
	HL_CHUNK_POOLS = 26,      /* struct hl_cell, for the blocks of the program's own pools */
	HL_CHUNK_PAGES = 27,      /* struct hl_cell; a block is one resident page */
	HL_CHUNK_ALLOCATORS = 28, /* struct hl_allocator_entry, of allocator_entry.h */
	HL_CHUNK_POOL_NAMES = 30, /* struct hl_pool_entry */
	HL_CHUNK_GROUPINGS = 31,  /* struct hl_grouping */
};

struct hl_chunk {
	uint32_t type;
	uint32_t entry_size; /* a later writer may append fields */
	uint64_t size;       /* with this header; a multiple of HL_CHUNK_ALIGN */
	uint32_t first_id;
	uint32_t count;
	uint32_t thread; /* of cells: who allocated, or 0 */
	uint32_t reserved[9];
};

struct hl_module_entry {
	uint64_t bias;                     /* run-time address minus ELF address, when first loaded */
	uint64_t start, end;               /* run-time addresses, when first loaded */
	uint64_t file_size, file_mtime_ns; /* to tell a changed file that has no build ID; 0 if unknown */
	uint32_t path, build_id;           /* strings; the build ID is in lower-case hex */
};

enum hl_frame_kind {
	HL_FRAME_RETURN = 0,      /* a return address: the call is at address - 1 */
	HL_FRAME_INTERRUPTED = 1, /* the very instruction that a signal interrupted */
	/* CUT to NO_PYTHON are markers: they have no address, and are the root of their stack. */
	HL_FRAME_CUT = 2,        /* outer frames were dropped at stack_depth */
	HL_FRAME_BROKEN = 3,     /* the unwinder could not go further */
	HL_FRAME_UNRECORDED = 4, /* no stack was stored; losses says why */
	HL_FRAME_INHERITED = 5,  /* allocated by an ancestor, before fork */
	HL_FRAME_NO_PYTHON = 6,  /* only Python frames were wanted, and there were none */
	/* `module` is a function, and `address` its line or 0. Function 0 is the interpreter itself. */
	HL_FRAME_PYTHON = 7,
	HL_FRAME_DOMAIN = 8, /* `address` is an enum hl_domain. It is the innermost frame of its stack */

	HL_FRAME_GAP = 9, /* frames were left out here. It can be anywhere in a stack */
	/* Code that has no entry of its own. `address` is 0 for native code, or 1 + an enum hl_origin. */
	HL_FRAME_UNLISTED = 10,
	/* The frames inside it are a worker's, and its callers are those of the Python thread that waited. */
	HL_FRAME_WORKER = 11,
};

struct hl_frame_entry {
	uint64_t address; /* the module's ELF address; the run-time address if there is no module */
	uint32_t module;
	uint32_t kind; /* enum hl_frame_kind */
};

/* A stack is a node: its innermost frame, and the stack of the caller, which has a lower id. */
struct hl_node_entry {
	uint32_t parent, frame;
};

/* Threads that have the same name and never ran at the same time share an entry. */
struct hl_thread_entry {
	uint64_t start_ns;
	uint32_t name;
	int32_t first_tid;
	uint32_t thread_count;
	uint32_t reserved;
};

/* Each thread entry has a tree of its own. */
struct hl_tag_entry {
	uint32_t parent; /* has a lower id; 0 at the top */
	uint32_t name, thread;
	uint32_t reserved;
	uint64_t visits; /* how often it was opened */
};

/* The tag that was innermost for all of a cell's blocks. It is written before the cell. */
struct hl_tagging {
	uint32_t cell, tag;
};

/* The group of a cell outside the heap: an enum hl_mapping_group, or the id of a struct hl_pool_entry. It is
 * written before the cell. If a cell has several, the last one holds. */
struct hl_grouping {
	uint32_t space, cell, group;
};

enum hl_mapping_group {
	HL_MAPPED_PRIVATE = 1,
	HL_MAPPED_SHARED = 2,
	HL_MAPPED_FILE = 3,
	HL_MAPPED_HUGE = 4,
	HL_MAPPING_GROUPS = 4,
};

enum { HL_POOL_NAME_SIZE = 128 };

/* All of the program's pools that have one name. */
struct hl_pool_entry {
	uint64_t peak_bytes; /* the most that they held at one time */
	uint32_t name;       /* 0 for the pools that have none */
	uint32_t reserved;
};

/* In a sampled profile, a cell that counts every call of its thread. Its live figures can be negative. */
#define HL_SUBJECT_TOTALS UINT32_MAX

/* The costs of one stack in one thread. Bytes are usable sizes. Frees by other threads are counted in a
 * second cell, the remote part. Live and peak figures wrap around, and are meaningful only once the remote
 * part is added. */
struct hl_cell {
	uint64_t allocs, allocated_bytes;
	uint64_t requested_bytes, temporary;
	uint64_t live_bytes;
	uint32_t subject; /* a node; in a remote part, a cell */
	uint32_t live_blocks;
	uint64_t peak_bytes;
	uint32_t epoch; /* if not the header's, the cell has not changed since the peak: use live_* */
	uint32_t peak_blocks;
};

/* The counters of a cell, in the order in which a moment stores them. A new one goes last. */
#define HL_CELL_COUNTERS(X) \
	X(allocs) X(allocated_bytes) X(requested_bytes) X(temporary) X(live_bytes) X(live_blocks)

/* What every profile of this version has, whichever counters are added. */
enum { HL_SHORTEST_CELL = 64, HL_FEWEST_MOMENT_FIELDS = 6 };

/* A point of the timeline, for the interval since the previous point. A reader skips a point whose time is
 * not above all earlier ones. */
struct hl_point {
	uint64_t time_ns;
	uint64_t heap_max_bytes;                                    /* the highest within the interval */
	uint64_t heap_bytes;                                        /* at time_ns */
	int64_t mapped_max_bytes, rss_max_bytes, virtual_max_bytes; /* -1 if unknown */
	uint64_t allocs, frees;                                     /* since the start */
};

/* The cells that changed between base_ns and time_ns, as they were at time_ns. Entries are in no order. */
struct hl_moment_entry {
	uint64_t time_ns;  /* 0 in an entry that is not in use */
	uint64_t since_ns; /* the heap changed little from then to time_ns */
	uint64_t base_ns;  /* an earlier moment's time, or 0 */
	uint64_t checksum;
	uint32_t first_fragment;
	uint32_t field_count; /* of each row; a later writer may append fields */
};

/* A moment's rows (moment.h) are stored in a linked list of these. No row spans two fragments. */
struct hl_fragment {
	union {
		struct {
			uint32_t next, size;
			uint8_t bytes[248];
		};
		uint64_t words[32];
	};
};

/* A dump is a moment with a number and a reason. */
struct hl_dump_entry {
	uint64_t time_ns;                /* the time of the dump's moment */
	uint64_t heap_bytes, peak_bytes; /* exact, also in a sampled profile */
	uint64_t allocs, frees;
	int64_t rss_bytes, virtual_bytes; /* -1 if unknown */
};

/* A slot is written after its dump's moment. Slots are in no order, and one whose time is 0 is not in use. */
struct hl_dump_slot {
	struct hl_dump_entry entry;
	uint32_t number;
	char reason[100]; /* for people: "SIGUSR1", "RSS reached 1.0 GiB" */
	char label[256];  /* may be empty */
};

/* An entry of HL_CHUNK_DUMPS, which only older profiles have. Its id is its number. */
struct hl_numbered_dump {
	struct hl_dump_entry entry;
	uint32_t reason, label; /* strings; the label may be 0 */
};

enum hl_command_flag {
	HL_COMMAND_TITLE = 1 << 0, /* one text that the program wrote in place of its arguments */
	HL_COMMAND_CUT = 1 << 1,
};

/* The command line. Its chunk holds bytes: this entry, and room for arguments. It is rewritten in place when
 * the program changes its arguments, so that a wiped secret does not stay in the file. A half-written entry
 * has a wrong checksum. */
struct hl_command_entry {
	uint64_t checksum;
	uint32_t size;    /* of the arguments, each of which ends with a NUL */
	uint32_t flags;   /* enum hl_command_flag */
	char arguments[]; /* then zeroes, to the end of the chunk's bytes */
};

enum hl_residency_flag {
	HL_RESIDENCY_GAPS = 1 << 0,   /* some regions could not be examined, and are in other_bytes */
	HL_RESIDENCY_EXCESS = 1 << 1, /* overcounted, as pages that were only read are */
};

/* What the resident set was made of. Entries are in no order. */
struct hl_residency {
	uint64_t time_ns; /* 0 in an entry that is not in use */
	uint64_t rss_bytes;
	/* in_use_bytes to other_bytes add up to rss_bytes. */
	uint64_t in_use_bytes, header_bytes; /* live blocks, and their headers */
	uint64_t kept_bytes;                 /* the allocator's free space */
	uint64_t mapped_bytes;               /* the program's own anonymous mappings */
	uint64_t file_bytes, own_bytes, other_bytes;
	uint64_t heap_bytes; /* live, whether resident or not */
	uint32_t flags;      /* enum hl_residency_flag */
	uint32_t first_fragment;

	/* An older entry ends here. */
	uint64_t shared_bytes; /* the part of file_bytes that is shared memory */
	/* For the spaces whose bits are in `row_spaces`, the fragments have a row for each cell that had live
	 * bytes: the step of its key, as in a moment, those bytes, and how many of them were not resident.
	 * Only the highest sample's fragments are kept. */
	uint64_t checksum;
	uint32_t row_spaces, reserved;
};

enum { HL_SHORTEST_RESIDENCY = offsetof(struct hl_residency, shared_bytes) };

enum { HL_RESIDENCY_HIGHEST, HL_RESIDENCY_LATEST, HL_RESIDENCY_COUNT };

_Static_assert(sizeof(struct hl_profile_header) == 320, "the file format fixes this size");
_Static_assert(sizeof(struct hl_chunk) == HL_CHUNK_ALIGN, "the file format fixes this size");
_Static_assert(sizeof(struct hl_cell) % 64 == 0, "cells of different threads share no cache line");

/* One step of the checksums in a profile. */
static inline uint64_t hl_checksum_add(uint64_t sum, uint64_t word)
{
	return (sum + word) * 0x9e3779b97f4a7c15U;
}

static inline uint64_t hl_command_checksum(const char *arguments, size_t size, uint32_t flags)
{
	uint64_t sum = (uint64_t)flags + 1;

	for (size_t i = 0; i < size; i++)
		sum = hl_checksum_add(sum, (unsigned char)arguments[i]);
	return sum;
}

/* Requested sizes up to 4 KiB have a bucket each. Above, each doubling has 16. */
enum { HL_EXACT_SIZES = 4096, HL_SIZE_BUCKETS = HL_EXACT_SIZES + 1 + 36 * 16 };

static inline uint32_t hl_size_bucket(uint64_t size)
{
	if (__builtin_expect(size <= HL_EXACT_SIZES, 1))
		return (uint32_t)size;
	uint32_t power = 63 - (uint32_t)__builtin_clzll(size - 1);
	uint32_t bucket = HL_EXACT_SIZES + 1 + (power - 12) * 16 + (((size - 1) >> (power - 4)) & 15);
	return bucket < HL_SIZE_BUCKETS ? bucket : HL_SIZE_BUCKETS - 1;
}

/* Class N holds the sizes from 2^N to 2^(N+1) - 1. Size 0 is in the first class, and the last has no upper
 * limit. */
enum { HL_SIZE_CLASSES = 40 };

static inline uint32_t hl_size_class(uint64_t size)
{
	uint32_t power = 63 - (uint32_t)__builtin_clzll(size | 1);

	return power < HL_SIZE_CLASSES ? power : HL_SIZE_CLASSES - 1;
}

/* The largest size in a bucket. */
static inline uint64_t hl_size_bucket_limit(uint32_t bucket)
{
	if (bucket <= HL_EXACT_SIZES)
		return bucket;
	uint32_t step = bucket - HL_EXACT_SIZES - 1;
	return (uint64_t)(17 + step % 16) << (8 + step / 16);
}

#endif
