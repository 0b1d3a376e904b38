#include "report/analyse/blame/runtime.h"

#include "report/symbols/runtime_names.h"
#include "report/util/memory.h"
#include "report/util/path.h"
#include "report/util/patterns.h"

#include <string.h>

/* The hash that Rust and Python wheels add to a library's name. */
#define HASH "[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]*"

/* clang-format off */
static const char *const modules[] = {
	"libc.so*", "libc-2.*.so", "ld-linux*.so.[0-9]", "ld-2.*.so", "ld64.so.[0-9]", "libdl.so*", "libdl-2.*.so",
	"libpthread.so*", "libpthread-2.*.so", "libm.so*", "librt.so*", "librt-2.*.so", "libresolv.so*",
	"libnss_files[.-]*", "libnss_dns[.-]*", "libgcc_s.so*", "libunwind.so*",
	"libstdc++.so*", "libc++.so*", "libc++abi.so*",
	"libtbb.so*", ("libtbb-" HASH ".so*"),
	"libgfortran.so*", ("libgfortran-" HASH ".so*"), "libquadmath.so*", ("libstd-" HASH ".so"),
	"libjemalloc.so*", "libtcmalloc*.so*", "libmimalloc*.so*", "libtbbmalloc*.so*",
	NULL,
};

static const char *const openmp_modules[] = {
	"libgomp.so*", ("libgomp-" HASH ".so*"), "libomp.so*", ("libomp-" HASH ".so*"), "libiomp5.so*",
	("libiomp5-" HASH ".so*"),
	NULL,
};

static const char *const openmp_sources[] = { "*/libgomp/*.[ch]", "*/openmp/runtime/src/*", NULL };

static const char *const headers[] = {
	/* Also below a sysroot or a compiler's prefix. */
	"*/usr/include/*", "/usr/local/include/*", "*/include/c++/[0-9]*", "*/include/c++/v1/*",
	"*/lib/gcc/*/include/*", "*/lib/gcc/*/include-fixed/*", "*/lib/clang/*/include/*",
	"*/lib64/gcc/*/include/*", "*/lib64/clang/*/include/*",
	NULL,
};

static const char *const conda_folders[] = {
	"conda", ".conda", "miniconda", "miniconda[0-9]", "anaconda", "anaconda[0-9]", "miniforge", "miniforge[0-9]",
	"mambaforge", "mamba", "micromamba", ".micromamba", ".pixi",
	NULL,
};

/* The source files of a runtime that was linked statically, with its DWARF. */
static const char *const sources[] = {
	"*/libstdc++-v3/*", "*/libcxx/src/*", "*/libcxx/include/*", "*/libcxxabi/src/*", "*/libgcc/unwind-*",
	"*/libgfortran/io/*", "*/libgfortran/runtime/*", "*/libgfortran/intrinsics/*", "*/libgfortran/generated/*",
	NULL,
};

static const char *const rust_sources[] = {
	"/rustc/*/library/*", "/rust/deps/*", "*/rustlib/src/rust/library/*", "*/rustc-[0-9]*/library/*",
	"*/rustc-[0-9]*/vendor/*", "*/hashbrown-[0-9]*/src/*", "library/std/src/*.rs", "library/core/src/*.rs",
	"library/alloc/src/*.rs",
	NULL,
};
/* clang-format on */

/* Removes the path's last component and returns it. */
static const char *pop(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash)
		return "";
	*slash = '\0';
	return slash + 1;
}

/* Whether it is below CONDA/include or CONDA/envs/NAME/include. Overwrites parts of `path`. */
static bool is_conda_header(char *path)
{
	char *include = strstr(path, "/include/");

	if (!include)
		return false;
	*include = '\0';
	return hl_matches_any(conda_folders, pop(path)) ||
	       (strcmp(pop(path), "envs") == 0 && hl_matches_any(conda_folders, pop(path)));
}

static bool is_system_file(const char *file)
{
	char *path = hl_path_drop_detours(hl_copy(file));

	/* A cheap test comes before each long list, and rules out most paths. */
	bool system = (hl_ends_with(path, ".rs") && hl_matches_any(rust_sources, path)) ||
	              (strstr(path, "/lib") && hl_matches_any(sources, path)) ||
	              hl_matches_any(openmp_sources, path) ||
	              (strstr(path, "/include") && (hl_matches_any(headers, path) || is_conda_header(path)));
	free(path);
	return system;
}

static bool is_any_module(const char *const *names, const char *module)
{
	return module && hl_matches_any(names, hl_path_name(module));
}

bool hl_module_is_runtime(const char *module)
{
	return is_any_module(modules, module) || is_any_module(openmp_modules, module);
}

bool hl_frame_is_openmp_runtime(const struct hl_frame *frame)
{
	static const char *const names[] = { "GOMP_*", "gomp_*",  "add_initial_icv_to_list",
		                             "__kmp*", "___kmp*", NULL };

	if (is_any_module(openmp_modules, frame->module))
		return true;
	return frame->file ? hl_matches_any(openmp_sources, frame->file)
	                   : frame->function && hl_matches_any(names, frame->function);
}

bool hl_frame_is_runtime(const struct hl_frame *frame)
{
	if (hl_frame_is_in_allocator(frame))
		return true;
	if (frame->owner == HL_OWNER_USER) /* even in --own-code, a wrapper of malloc is not blamed */
		return frame->priority == HL_PRIORITY_NATIVE && frame->function &&
		       hl_is_wrapper_name(frame->function);
	if (frame->priority != HL_PRIORITY_NATIVE)
		return frame->priority <= HL_PRIORITY_STANDARD;
	if (hl_module_is_runtime(frame->module) || (frame->file && is_system_file(frame->file)))
		return true;
	/* All that SQLite allocates goes through two static functions, which stripping leaves unnamed. */
	if (!frame->function)
		return frame->module && hl_starts_with(hl_path_name(frame->module), "libsqlite3.so");
	/* A line in the user's file outweighs a runtime's name, as for a specialisation in std. The exception
	 * is Rust's allocator shims (__rust_alloc), which rustc gives a line of the user's. */
	bool users_line = frame->file && frame->line && !hl_starts_with(frame->function, "__r");
	return (!users_line && hl_is_runtime_name(frame->function)) || hl_is_wrapper_name(frame->function);
}

bool hl_frame_is_in_loader(const struct hl_frame *frame)
{
	static const char *const names[] = { "ld-linux*", "ld-2.*", "ld64.so*", "ld.so*", NULL };

	return is_any_module(names, frame->module);
}

bool hl_frame_is_in_libc(const struct hl_frame *frame)
{
	static const char *const names[] = { "libc.so*",    "libc-2.*", "libdl.so*",  "libdl-2.*",
		                             "libpthread*", "libnss_*", "libresolv*", NULL };

	return is_any_module(names, frame->module);
}

bool hl_frame_may_be_startup(const struct hl_frame *frame)
{
	const char *function =
		frame->function && frame->priority == HL_PRIORITY_NATIVE ? frame->function : "";

	return hl_frame_is_in_libc(frame) || hl_frame_is_in_loader(frame) ||
	       strcmp(function, "_start") == 0 || strcmp(function, "__libc_csu_init") == 0;
}
