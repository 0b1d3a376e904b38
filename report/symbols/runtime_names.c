#include "report/symbols/runtime_names.h"

#include "report/symbols/demangle.h"
#include "report/util/memory.h"
#include "report/util/path.h"
#include "report/util/patterns.h"

#include <ctype.h>
#include <string.h>

/* clang-format off */
static const char *const plain_names[] = {
	"_start", "_init", "_fini", "__libc_*", "__cxa_*", "__cxx_global_array_dtor*", "_Unwind_*", "__gxx_*",
	"__emutls_*", "execute_native_thread_routine", "_GLOBAL__sub_I_eh_alloc.cc", "_GLOBAL__sub_I_ios_init.cc",
	"d_growable_string_callback_adapter", "d_demangle_callback", "d_print_comp", "d_print_comp_inner",
	"GOMP_*", "omp_*alloc", "gomp_*", "__kmp_*", "___kmp_*", "__kmpc_*",
	"__rust_*", "__rdl_*", "__rg_*", "rust_begin_unwind", "rust_panic",
	"_gfortran_*", "_gfortrani_*",
	/* The static functions of libgfortran on the way to malloc. */
	"data_transfer_init", "data_transfer_init_worker", "get_gfc_unit", "get_external_unit", "fd_to_stream",
	"parse_format_list", "formatted_transfer", "formatted_transfer_scalar_*", "list_formatted_read_scalar",
	"list_formatted_write_scalar", "push_char_default", "write_float_0", "transfer_array_inner",
	"finalize_transfer",
	NULL,
};

static const char *const cxx_names[] = {
	"std::*", "__gnu_cxx::*", "__gnu_debug::*", "__gnu_parallel::*", "__gnu_internal::*", "__cxxabiv1::*",
	"__pstl::*", "__gthread_*",
	NULL,
};

static const char *const rust_crates[] = {
	"std::*", "core::*", "alloc::*", "hashbrown::*", "__rustc::*", "panic_unwind::*",
	NULL,
};
/* clang-format on */

/* A program's specialisation of std::hash or std::formatter. The library's own ones do not allocate. */
static bool is_specialisation(const char *function, const char *name)
{
	static const char *const templates[] = { "std::*hash<>::operator()", "std::*formatter<>::format*",
		                                 NULL };
	static const char *const library_arguments[] = { "*hash<std::*", "*formatter<std::*",
		                                         "*std::*__formatter*", NULL };

	return hl_matches_any(templates, name) && !hl_matches_any(library_arguments, function);
}

static bool is_cxx_runtime(const char *function)
{
	if (!strstr(function, "std::") && !strstr(function, "__"))
		return false;
	char *name = hl_short_name(function);
	bool runtime = hl_matches_any(cxx_names, name) && !is_specialisation(function, name);

	free(name);
	return runtime;
}

/* A type of the standard library, a built-in one or a type parameter, or a reference to or slice of one. */
static bool is_rust_runtime_type(const char *type)
{
	static const char *const qualifiers[] = { "mut *", "const *", "dyn *", NULL };

	while (hl_matches_any(qualifiers, type += strspn(type, "&*[( ")))
		type += strcspn(type, " ");
	return hl_matches_any(rust_crates, type) || type[strcspn(type, ":<>,; ")] != ':';
}

/* The trait in "<Type as Trait>::method", or NULL. */
static const char *rust_trait(const char *function)
{
	int depth = 0;

	for (const char *at = function; *at; at++) {
		depth += (*at == '<') - (*at == '>' && at[-1] != '-');
		if (depth == 0)
			break;
		if (depth == 1 && *at == ' ' && hl_starts_with(at, " as "))
			return at + strlen(" as ");
	}
	return NULL;
}

static bool is_rust_runtime(const char *function)
{
	/* The library implements these traits for any T, and newer symbols show the user's type for T. */
	static const char *const blanket_traits[] = { "alloc::vec::*",         "alloc::slice::*",
		                                      "alloc::string::Spec*",  "alloc::string::ToString>*",
		                                      "core::convert::Into<*", NULL };

	if (*function != '<')
		return hl_matches_any(rust_crates, function);
	const char *trait = rust_trait(function);
	if (trait && hl_matches_any(blanket_traits, trait))
		return true;
	return is_rust_runtime_type(function + 1) && (!trait || hl_matches_any(rust_crates, trait));
}

bool hl_is_runtime_name(const char *function)
{
	if (hl_cxx_parameters(function))
		return is_cxx_runtime(function);
	return strstr(function, "::") ? is_rust_runtime(function) : hl_matches_any(plain_names, function);
}

enum { MAX_WORDS = 5, MAX_WORD_SIZE = 24 };

/* clang-format off */
static const char *const allocators[] = {
	"operator new", "operator new[[ <]*", "*::operator new", "*::operator new[[ <]*",
	/* Of an allocator that is linked into the program. */
	"malloc", "calloc", "realloc", "_rjem_*alloc*", "mi_*malloc*", "_mi_*alloc*", "mi_zalloc*",
	"mi_calloc*", "mi_realloc*", "tc_*alloc", "tcmalloc::*",
	/* The shims that call Rust's global allocator. */
	"__rust_*alloc*", "__rustc::__rust_*alloc*", "__rg_*alloc*",
	NULL,
};

static const char *const well_known[] = {
	/* gnulib, libiberty, obstacks, GCC and Git */
	"x2realloc", "x2nrealloc", "xpalloc", "xcharalloc", "xmemdupz", "do_xmalloc", "_obstack_newchunk",
	"_obstack_begin", "_obstack_begin_1", "_obstack_begin_worker", "call_chunkfun", "xcallocator<>::data_alloc",
	"va_heap::reserve<>", "vec<>::reserve", "vec<>::reserve_exact", "strbuf_grow", "xstrfmt", "xstrvfmt",
	"ggc_internal_alloc", "ggc_internal_cleared_alloc",
	/* GLib and Qt */
	"g_strdup_printf", "g_strdup_vprintf", "g_strconcat", "g_slice_alloc", "g_slice_alloc0", "g_aligned_alloc",
	"QArrayData::allocate", "QArrayData::reallocateUnaligned",
	/* Perl */
	"Perl_safesys*alloc", "Perl_savepv", "Perl_savepvn", "Perl_savesharedpv", "Perl_sv_grow",
	"Perl_sv_grow_fresh",
	/* Python */
	"PyMem_*alloc", "_PyMem_*alloc", "PyObject_*alloc", "_PyObject_*alloc", "_PyObject_New", "_PyObject_NewVar",
	"_PyObject_GC_New", "_PyObject_GC_NewVar", "_PyObject_GC_Resize", "_PyObject_GC_Alloc", "gc_alloc",
	"PyType_GenericAlloc", "_PyType_AllocNoTrack",
	/* SQLite */
	"sqlite3*Malloc*", "sqlite3*Realloc*", "sqlite3DbStrDup", "sqlite3DbStrNDup", "dbMallocRawFinish",
	"dbReallocFinish", "mallocWithAlarm",
	/* Redis and Valkey */
	"ztry*alloc*", "z*alloc_with_flags", "zcalloc", "zcalloc_num", "zfree",
	/* jemalloc, where its entries are inlined or it runs by itself */
	"malloc_mutex_*", "malloc_init*", "imalloc*", "iallocztm", "ipallocztm", "tcache_alloc_*", "os_pages_map",
	/* HotSpot and V8 */
	"AllocateHeap", "ReallocateHeap", "os::pd_*_memory*", "os::*reserve_memory*", "os::commit_memory*",
	"v8::base::OS::Allocate", "v8::base::OS::SetPermissions", "v8::internal::VirtualMemory::*",
	"v8::internal::MemoryAllocator::Allocate*",
	/* HotSpot locks before it hands out more of its heap, so that is where new pages are found. */
	"Mutex::lock",
	/* Others */
	"CRYPTO_zalloc",
	"CRYPTO_clear_realloc", "ngx_alloc", "luaM_realloc_", "luaM_malloc_", "l_alloc",
	NULL,
};

/* In these lists, every word has a space on both sides. */
static const char allocating[] =
	" malloc calloc realloc reallocarray reallocf memalign strdup strndup wcsdup memdup asprintf vasprintf ";
/* These words also name constructors, such as node_alloc, so they count only among neutral words. */
static const char vaguely_allocating[] = " alloc zalloc allocate ";
/* Words that may accompany an allocating word in the name of a wrapper. */
static const char neutral[] =
	" x n my mem memory sys raw safe checked try must fast aligned array zero zeroed or die fail abort exit null"
	" nofail gently wrap wrapped wrapper impl internal debug usable ";
/* Before an allocating word, these name a purpose, as in test_malloc, and not a library, as in g_malloc. */
static const char purposes[] =
	" test tests bench benchmark check stress fuzz demo example sample run do use uses using call calls via"
	" with without by from after before then and on no not is has can should count time measure profile"
	" trace log print report parse handle init setup leak leaks leaky lose lost keep kept hold grow shrink"
	" big small large huge tiny many one first second last plain bad good failing failed temp temporary"
	" loop worker thread child main ";
/* clang-format on */

struct words {
	char items[MAX_WORDS][MAX_WORD_SIZE];
	size_t count;
};

/* Splits at underscores and where a capital follows a small letter, in lower case and without digits.
 * Returns false if the name is too long for a wrapper's. */
static bool split_words(const char *name, struct words *words)
{
	size_t length = 0;

	*words = (struct words){ 0 };
	for (const unsigned char *at = (const unsigned char *)name; *at && *at != '<'; at++) {
		if (*at == '_' || (length && isupper(*at) && !isupper(at[-1])))
			length = 0;
		if (*at == '_' || isdigit(*at))
			continue;
		if (length == MAX_WORD_SIZE - 1 || (!length && words->count++ == MAX_WORDS))
			return false;
		words->items[words->count - 1][length++] = (char)tolower(*at);
	}
	return true;
}

static bool has_word(const char *list, const char *word, size_t length)
{
	for (const char *at = list + 1; *at; at = strchr(at, ' ') + 1)
		if (strncmp(at, word, length) == 0 && at[length] == ' ')
			return true;
	return false;
}

/* Whether `word` is in the list, perhaps with a prefix and a final z, as in xmallocz and ckrealloc. */
static bool is_form_of(const char *list, const char *word, const char *const *prefixes)
{
	for (; *prefixes; prefixes++) {
		if (!hl_starts_with(word, *prefixes))
			continue;
		const char *stem = word + strlen(*prefixes);
		size_t length = strlen(stem);
		if (length && (has_word(list, stem, length) ||
		               (stem[length - 1] == 'z' && has_word(list, stem, length - 1))))
			return true;
	}
	return false;
}

/* One allocating word, perhaps a library's prefix at the start, and otherwise only neutral words. */
static bool reads_as_wrapper(const char *name)
{
	static const char *const joined[] = { "",   "x",  "xn",   "xi",  "z",   "e", "s",
		                              "ck", "my", "safe", "try", "mem", NULL };
	static const char *const joined_to_vague[] = { "", "x", "my", "safe", "mem", NULL };
	bool allocates = false, vague = false, prefixed = false;
	struct words words;

	/* Most names stop here. */
	if (!(strcasestr(name, "alloc") || strcasestr(name, "dup") || strcasestr(name, "memalign") ||
	      strcasestr(name, "asprintf")) ||
	    !split_words(name, &words))
		return false;
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		if (is_form_of(allocating, word, joined))
			allocates = true;
		else if (is_form_of(vaguely_allocating, word, joined_to_vague))
			vague = words.count > 1 || *word != 'a';
		else if (i == 0 && !has_word(neutral, word, strlen(word)))
			prefixed = true;
		else if (!has_word(neutral, word, strlen(word)))
			return false;
	}
	if (prefixed)
		return allocates && !has_word(purposes, words.items[0], strlen(words.items[0]));
	/* "allocate_array" or "alloc_memory" may well be the very function that the user wants to see. */
	return allocates || (vague && !hl_starts_with(words.items[0], "alloc"));
}

/* A method like those of std::allocator or memory_resource, but not SeatAllocator::allocate(Passenger&). */
static bool is_allocator_method(const char *name, const char *method, const char *parameters)
{
	static const char *const methods[] = { "[aA]llocate",       "[aA]llocate<>", "[rR]eallocate",
		                               "allocate_at_least", "do_allocate",   NULL };
	static const char *const owners[] = {
		"*llocator::*",          "*llocator<>::*", "*lloc::*", "*lloc<>::*",
		"*llocator_traits<>::*", "*::do_allocate", NULL
	};
	static const char *const sizes[] = { "(unsigned long[,)]*", "(void[*], unsigned long*",
		                             "(*&, unsigned long)*", NULL };

	return hl_matches_any(methods, method) && hl_matches_any(owners, name) &&
	       hl_matches_any(sizes, parameters) && (!strchr(parameters, '&') || strstr(name, "_traits<>"));
}

static const char *without_scope(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon ? colon + 1 : name;
}

bool hl_is_allocator_name(const char *function)
{
	static const char *const rust_allocators[] = { "<* as core::alloc::*Alloc*>::*alloc*", NULL };

	if (hl_starts_with(function, "je_") || hl_starts_with(function, "_rjem_je_"))
		return true; /* jemalloc's prefix for its own functions */
	if (!strstr(function, "lloc") && !strstr(function, "operator new")) /* most names stop here */
		return false;
	if (*function == '<')
		return hl_matches_any(rust_allocators, function);
	const char *parameters = hl_cxx_parameters(function);
	char *name = hl_short_name(function);
	bool allocator = hl_matches_any(allocators, name) ||
	                 (parameters && is_allocator_method(name, without_scope(name), parameters));

	free(name);
	return allocator;
}

bool hl_is_wrapper_name(const char *function)
{
	if (hl_is_allocator_name(function))
		return true;
	if (*function == '<')
		return false;
	const char *parameters = hl_cxx_parameters(function);
	char *name = hl_short_name(function);
	/* A function without parameters is no wrapper: it takes no size. */
	bool wrapper =
		hl_matches_any(well_known, name) ||
		(!(parameters && hl_starts_with(parameters, "()")) && reads_as_wrapper(without_scope(name)));

	free(name);
	return wrapper;
}
