#include "builtin/families.h"

#include "common/sys/compiler.h"

#include <string.h>

const struct hl_family hl_families[HL_FAMILY_COUNT] = {
	[HL_JEMALLOC] = { "jemalloc",
	                  { "mallocx", "malloc_message" },
	                  { "malloc_default", "free_default", "sdallocx_default", "sdallocx_noflags",
	                    "fallback_impl", "fallbackNewImpl", "newImpl" },
	                  { "pages_", "sdallocx", "free_sized", "free_aligned_sized" } },
	[HL_MIMALLOC] = { "mimalloc",
	                  { "mi_free" },
	                  { "mi_malloc_generic", "mi_free_generic", "mi_heap_malloc_zero",
	                    "mi_theap_malloc_zero", "mi_heap_realloc_zero", "mi_theap_realloc_zero" },
	                  { "mi_", "unix_mmap" } },
	[HL_TCMALLOC] = { "tcmalloc",
	                  { "tc_malloc" },
	                  { "allocate_full" },
	                  { "tc_", "tcmalloc", "TCMalloc", "SbrkSysAllocator", "MmapSysAllocator",
	                    "dispatch_allocate_full" } },
	[HL_GOOGLE_TCMALLOC] = { "tcmalloc",
	                         { "TCMallocInternalMalloc" },
	                         { "slow_alloc", "FreeSmallSlow", "InvokeHooksAndFree" },
	                         { "tcmalloc", "TCMallocInternal", "TcmallocSlab" } },
	[HL_TBB] = { "TBB",
	             { "scalable_malloc", "scalable_aligned_malloc" },
	             { "internalMalloc", "internalPoolMalloc", "internalPoolFree", "allocateAligned" },
	             { "scalable_", "rml", "TBB_malloc", "MapMemory", "UnmapMemory", "mmapTHP" } },
};

/* `arguments` has a letter for each: b for the block, s its size, n a count that multiplies the size, a the
 * alignment, f jemalloc's flags, r where the result goes, and - for any other. A ! follows if it may throw.
 */
struct entry_row {
	const char *name;
	enum hl_entry_role role;
	const char *arguments;
};

/* clang-format off */
static const struct entry_row c_rows[] = {
	{ "malloc", HL_ALLOCATES, "s" }, { "calloc", HL_ALLOCATES, "ns" }, { "realloc", HL_RESIZES, "bs" },
	{ "free", HL_FREES, "b" }, { "free_sized", HL_FREES, "b" }, { "free_aligned_sized", HL_FREES, "b" },
	{ "posix_memalign", HL_ALLOCATES, "ras" }, { "aligned_alloc", HL_ALLOCATES, "as" },
	{ "memalign", HL_ALLOCATES, "as" }, { "valloc", HL_ALLOCATES, "s" }, { "pvalloc", HL_ALLOCATES, "s" },
	{ "malloc_usable_size", HL_TELLS_SIZE, "b" }, { "malloc_size", HL_TELLS_SIZE, "b" }, { 0 },
};

/* Only mimalloc has these. Beside a jemalloc without a prefix, such a name is the program's own. */
static const struct entry_row rare_c_rows[] = {
	{ "reallocarray", HL_RESIZES, "bns" }, { "reallocarr", HL_RESIZES, "rns" },
	{ "reallocf", HL_RESIZES_OR_FREES, "bs" }, { "cfree", HL_FREES_IF_OWN, "b" }, { "vfree", HL_FREES, "b" },
	{ "strdup", HL_COPIES_STRING, "" }, { "strndup", HL_COPIES_STRING, "" },
	{ "_aligned_malloc", HL_ALLOCATES, "as" }, { "__posix_memalign", HL_ALLOCATES, "ras" }, { 0 },
};

static const struct entry_row jemalloc_rows[] = {
	{ "mallocx", HL_ALLOCATES, "sf" }, { "rallocx", HL_RESIZES, "bsf" },
	{ "xallocx", HL_RESIZES_IN_PLACE, "bs" }, { "dallocx", HL_FREES, "b" }, { "sdallocx", HL_FREES, "b" }, { 0 },
};

/* Those that allocate also have forms with heap_ or theap_ in front, and _aligned or _aligned_at behind. */
static const struct entry_row mimalloc_rows[] = {
	{ "zalloc", HL_ALLOCATES, "s" }, { "mallocn", HL_ALLOCATES, "ns" }, { "malloc_small", HL_ALLOCATES, "s" },
	{ "zalloc_small", HL_ALLOCATES, "s" }, { "umalloc", HL_ALLOCATES, "s" }, { "uzalloc", HL_ALLOCATES, "s" },
	{ "ucalloc", HL_ALLOCATES, "ns" }, { "umalloc_small", HL_ALLOCATES, "s" },
	{ "uzalloc_small", HL_ALLOCATES, "s" }, { "urealloc", HL_RESIZES, "bs" }, { "reallocn", HL_RESIZES, "bns" },
	{ "rezalloc", HL_RESIZES, "bs" }, { "recalloc", HL_RESIZES, "bns" }, { "aligned_recalloc", HL_RESIZES, "bnsa" },
	{ "aligned_offset_recalloc", HL_RESIZES, "bnsa" }, { "new", HL_ALLOCATES, "s!" },
	{ "new_n", HL_ALLOCATES, "ns!" }, { "alloc_new", HL_ALLOCATES, "s!" }, { "alloc_new_n", HL_ALLOCATES, "ns!" },
	{ "new_nothrow", HL_ALLOCATES, "s" }, { "new_aligned_nothrow", HL_ALLOCATES, "sa" },
	{ "free_size", HL_FREES, "b" }, { "free_aligned", HL_FREES, "b" }, { "free_size_aligned", HL_FREES, "b" },
	{ "free_small", HL_FREES, "b" }, { "ufree", HL_FREES, "b" }, { "usable_size", HL_TELLS_SIZE, "b" },
	{ "heap_new*", HL_KEEPS_BOOKS, "" }, { "heap_delete", HL_KEEPS_BOOKS, "" },
	{ "heap_destroy", HL_DESTROYS_HEAP, "" }, { "heap_visit_blocks", HL_VISITS_BLOCKS, "" },
	{ "is_in_heap_region", HL_TELLS_IF_OWN, "b" }, { 0 },
};

static const struct entry_row tcmalloc_rows[] = {
	{ "malloc_skip_new_handler", HL_ALLOCATES, "s" }, { "cfree", HL_FREES, "b" },
	{ "new", HL_ALLOCATES, "s!" }, { "newarray", HL_ALLOCATES, "s!" }, { "new_nothrow", HL_ALLOCATES, "s" },
	{ "newarray_nothrow", HL_ALLOCATES, "s" }, { "new_aligned", HL_ALLOCATES, "sa!" },
	{ "newarray_aligned", HL_ALLOCATES, "sa!" }, { "new_aligned_nothrow", HL_ALLOCATES, "sa" },
	{ "newarray_aligned_nothrow", HL_ALLOCATES, "sa" }, { "delete*", HL_FREES, "b" }, { 0 },
};

static const struct entry_row google_tcmalloc_rows[] = {
	{ "TCMallocInternalMalloc", HL_ALLOCATES, "s" }, { "TCMallocInternalCalloc", HL_ALLOCATES, "ns" },
	{ "TCMallocInternalRealloc", HL_RESIZES, "bs" }, { "TCMallocInternalReallocArray", HL_RESIZES, "bns" },
	{ "TCMallocInternalMemalign", HL_ALLOCATES, "as" }, { "TCMallocInternalAlignedAlloc", HL_ALLOCATES, "as" },
	{ "TCMallocInternalPosixMemalign", HL_ALLOCATES, "ras" }, { "TCMallocInternalValloc", HL_ALLOCATES, "s" },
	{ "TCMallocInternalPvalloc", HL_ALLOCATES, "s" }, { "TCMallocInternalNew", HL_ALLOCATES, "s!" },
	{ "TCMallocInternalNewArray", HL_ALLOCATES, "s!" }, { "TCMallocInternalNew*", HL_ALLOCATES, "s!" },
	{ "tcmalloc_size_returning_operator_new*", HL_ALLOCATES, "s!" }, { "__size_returning_new*", HL_ALLOCATES, "s!" },
	{ "TCMallocInternalFree*", HL_FREES, "b" }, { "TCMallocInternalDelete*", HL_FREES, "b" },
	{ "TCMallocInternalSdallocx", HL_FREES, "b" }, { "TCMallocInternalMallocSize", HL_TELLS_SIZE, "b" }, { 0 },
};

static const struct entry_row tbb_rows[] = {
	{ "aligned_malloc", HL_ALLOCATES, "sa" }, { "aligned_realloc", HL_RESIZES, "bsa" },
	{ "aligned_free", HL_FREES, "b" }, { "msize", HL_TELLS_SIZE, "b" }, { 0 },
};

static const struct entry_row operator_rows[] = {
	{ "_Znwm", HL_ALLOCATES, "s!" }, { "_Znam", HL_ALLOCATES, "s!" },
	{ "_ZnwmRKSt9nothrow_t", HL_ALLOCATES, "s" }, { "_ZnamRKSt9nothrow_t", HL_ALLOCATES, "s" },
	{ "_ZnwmSt11align_val_t", HL_ALLOCATES, "sa!" }, { "_ZnamSt11align_val_t", HL_ALLOCATES, "sa!" },
	{ "_ZnwmSt11align_val_tRKSt9nothrow_t", HL_ALLOCATES, "sa" },
	{ "_ZnamSt11align_val_tRKSt9nothrow_t", HL_ALLOCATES, "sa" },
	{ "_Znwm*", HL_ALLOCATES, "s!" }, { "_Znam*", HL_ALLOCATES, "s!" }, { "_ZdlPv*", HL_FREES, "b" }, { "_ZdaPv*", HL_FREES, "b" }, { 0 },
};
/* clang-format on */

/* What a family has beside c_rows, and what all its names start with. */
static const struct {
	const char *stem;
	const struct entry_row *rows;
} namings[HL_FAMILY_COUNT] = {
	[HL_JEMALLOC] = { "", jemalloc_rows },    [HL_MIMALLOC] = { "mi_", mimalloc_rows },
	[HL_TCMALLOC] = { "tc_", tcmalloc_rows }, [HL_GOOGLE_TCMALLOC] = { "", google_tcmalloc_rows },
	[HL_TBB] = { "scalable_", tbb_rows },
};

struct name_part {
	const char *text;
	size_t length;
};

static bool cut_front(struct name_part *name, const char *front)
{
	size_t length = strlen(front);

	if (name->length < length || memcmp(name->text, front, length) != 0)
		return false;
	*name = (struct name_part){ name->text + length, name->length - length };
	return true;
}

static bool cut_back(struct name_part *name, const char *back)
{
	size_t length = strlen(back);

	if (name->length < length || memcmp(name->text + name->length - length, back, length) != 0)
		return false;
	name->length -= length;
	return true;
}

/* A * in a row's name stands for any end. */
static const struct entry_row *row_in(const struct entry_row *rows, struct name_part name)
{
	for (const struct entry_row *row = rows; row->name; row++) {
		size_t same = 0;
		while (same < name.length && row->name[same] == name.text[same])
			same++;
		if (row->name[same] == '*' || (same == name.length && !row->name[same]))
			return row;
	}
	return NULL;
}

static const struct entry_row *row_of(enum hl_family_id family, struct name_part name)
{
	const struct entry_row *row = row_in(namings[family].rows, name);

	/* Google's tcmalloc has C's names only as aliases. */
	if (!row && family != HL_GOOGLE_TCMALLOC)
		row = row_in(c_rows, name);
	return !row && family == HL_MIMALLOC ? row_in(rare_c_rows, name) : row;
}

static int8_t index_of(const struct entry_row *row, char letter, int first)
{
	const char *found = strchr(row->arguments, letter);

	return (int8_t)(found ? first + (found - row->arguments) : HL_NO_ARGUMENT);
}

/* `first` is the index of the first argument that the row describes. */
static struct hl_entry_kind kind_of(const struct entry_row *row, int first)
{
	if (!row)
		return (struct hl_entry_kind){ .role = HL_NO_ENTRY };
	return (struct hl_entry_kind){ row->role,
		                       .may_throw = strchr(row->arguments, '!'),
		                       .is_vague = strchr(row->name, '*'),
		                       .block = index_of(row, 'b', first),
		                       .size = index_of(row, 's', first),
		                       .count = index_of(row, 'n', first),
		                       .alignment = index_of(row, 'a', first),
		                       .flags = index_of(row, 'f', first),
		                       .result = index_of(row, 'r', first) };
}

static struct hl_entry_kind mimalloc_form_of(struct name_part name)
{
	bool takes_heap = cut_front(&name, "heap_") || cut_front(&name, "theap_");
	bool is_aligned = cut_back(&name, "_aligned") || cut_back(&name, "_aligned_at");
	struct hl_entry_kind kind = kind_of(row_of(HL_MIMALLOC, name), takes_heap);

	if (kind.role != HL_COPIES_STRING && (kind.role == HL_NO_ENTRY || kind.size == HL_NO_ARGUMENT))
		return kind_of(NULL, 0);
	if (is_aligned)
		kind.alignment = (int8_t)(kind.size + 1);
	return kind;
}

struct hl_entry_kind hl_entry_kind_of(enum hl_family_id family, const char *name, size_t length)
{
	struct name_part rest = { name, length };

	if (!cut_front(&rest, namings[family].stem))
		return kind_of(NULL, 0);
	const struct entry_row *row = row_of(family, rest);
	return row || family != HL_MIMALLOC ? kind_of(row, 0) : mimalloc_form_of(rest);
}

struct hl_entry_kind hl_standard_kind_of(const char *name, size_t length)
{
	struct name_part rest = { name, length };

	if (cut_front(&rest, "_Z"))
		return kind_of(row_in(operator_rows, (struct name_part){ name, length }), 0);
	cut_front(&rest, "__libc_");
	const struct entry_row *row = row_in(c_rows, rest);
	return kind_of(row ? row : row_in(rare_c_rows, rest), 0);
}

/* In a mangled name, a word follows its length. */
bool hl_name_has_any(const char *name, const char *const *parts)
{
	for (const char *const *part = parts; *part; part++)
		for (const char *at = name; (at = strstr(at, *part)); at++)
			if (at == name || at[-1] == '_' || (at[-1] >= '0' && at[-1] <= '9'))
				return true;
	return false;
}

/* They all have steps of 16 bytes at first, and then about four classes for each doubling. Only jemalloc
 * keeps those up for large blocks. */
size_t hl_family_round(enum hl_family_id family, size_t requested, size_t alignment)
{
	enum { PAGE = 4096, LARGE = 64 << 10 };
	size_t size = HL_ROUND_UP(HL_MAX(requested, 1), HL_MIN(HL_MAX(alignment, 1), PAGE));

	if (size <= 8)
		return 8;
	size_t step = (size_t)1 << (61 - __builtin_clzl(size - 1));
	return HL_ROUND_UP(size, family != HL_JEMALLOC && size > LARGE ? PAGE : HL_MAX(step, 16));
}
