#include "report/analyse/runtime.h"

#include "report/symbols/demangle.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <fnmatch.h>

static const char *const modules[] = {
	"libc.so*",        "libc-2.*",        "ld-*",        "ld64.so*", "libdl[.-]*",
	"libpthread*",     "libgcc_s.so*",    "libstdc++*",  "libc++*",  "libgomp.so*",
	"libgfortran.so*", "libquadmath.so*", "libstd-*.so", NULL,
};

static const char *const files[] = {
	"/usr/include/*", "*/include/c++/*", "/usr/lib/gcc/*", "/rustc/*", "/rust/deps/*", NULL,
};

static const char *const functions[] = {
	/* C and C++ */
	"std::*",
	"__gnu_cxx::*",
	"__cxa_*",
	"__libc_*",
	"_start",
	"operator new*",
	"*::operator new*",
	/* Rust and Fortran */
	"alloc::*",
	"core::*",
	"hashbrown::*",
	"<alloc::*",
	"<core::*",
	"<std::*",
	"<T as alloc::*",
	"<T as core::*",
	"__rust_*",
	"__rdl_*",
	"__rustc*",
	"_gfortran_*",
	/* Wrappers */
	"xmalloc",
	"xcalloc",
	"xrealloc",
	"xstrdup",
	"xstrndup",
	"g_malloc*",
	"g_realloc*",
	"g_strdup",
	"Perl_safesys*alloc",
	"PyMem_*alloc",
	"_PyMem_*alloc",
	"PyObject_*alloc",
	"_PyObject_*alloc",
	"sqlite3*Malloc*",
	"sqlite3*Realloc*",
	"sqlite3_*alloc*",
	"dbMallocRawFinish",
	"dbReallocFinish",
	NULL,
};

static bool matches(const char *const *patterns, const char *string)
{
	for (; *patterns; patterns++)
		if (fnmatch(*patterns, string, 0) == 0)
			return true;
	return false;
}

bool hl_frame_is_runtime(const struct hl_frame *frame)
{
	if ((frame->module && matches(modules, hl_path_name(frame->module))) ||
	    (frame->file && matches(files, frame->file)))
		return true;
	if (!frame->function)
		return false;
	char *name = hl_short_name(frame->function);
	bool runtime = matches(functions, name);
	free(name);
	return runtime;
}
