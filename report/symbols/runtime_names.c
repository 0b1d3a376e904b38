#include "report/symbols/runtime_names.h"

#include "report/symbols/demangle.h"
#include "report/symbols/patterns.h"
#include "report/util/memory.h"
#include "report/util/path.h"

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
