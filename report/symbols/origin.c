#include "report/symbols/origin.h"

#include "report/symbols/elf/elf_file.h"
#include "report/symbols/patterns.h"
#include "report/util/memory.h"

#include <string.h>
#include <unistd.h>

enum sign {
	IN_PATH,       /* a part of the binary's path */
	IN_PREFIX,     /* a file in the installation prefix: the folder with the binary's bin or lib */
	IN_ANY_FOLDER, /* a file in any folder above the binary */
	SECTION,       /* the name of one of its sections */
	COMPILER,      /* a part of its .comment */
};

/* The defects that a remedy is for. */
enum {
	NO_LINES = 1 << HL_DEFECT_NO_LINES,
	NO_DWARF = NO_LINES | 1 << HL_DEFECT_STRIPPED,
	TOO_LITTLE_DWARF = NO_DWARF | 1 << HL_DEFECT_SOME_LINES, /* Rust's std brings its own DWARF */
	ANY = TOO_LITTLE_DWARF | 1 << HL_DEFECT_NO_DEBUG_FILE,
};

static const struct hl_binary_origin
	nix = { "a Nix package", "give its debug output to --debug-dir, or build it with enableDebugging" },
	guix = { "a Guix package", "give its debug output to --debug-dir" },
	rustup = { "a Rust toolchain", "for lines, build the toolchain from source" },
	spack = { "a Spack package", "install it with cflags=-g cxxflags=-g fflags=-g" },
	wheel = { "a Python package",
	          "for lines, build the package from source with -g (with pip, --no-binary)" },
	conda = { "a conda package", "conda has no debug files, so lines need a build from source" },
	go = { NULL, "build it without -s and -w in -ldflags" },
	cargo = { NULL, "set debug = \"line-tables-only\" and strip = false in its Cargo profile, or give "
	                "rustc -g" },
	meson = { NULL, "run meson configure -Ddebug=true, which adds -g" },
	cmake = { NULL, "configure it with -DCMAKE_BUILD_TYPE=RelWithDebInfo, which adds -g" };

/* The first that matches wins: a conda environment has Python packages, and a CMake project may have Rust. */
static const struct {
	const struct hl_binary_origin *origin;
	unsigned defects;
	enum sign sign;
	const char *text;
} origins[] = {
	{ &nix, ANY, IN_PATH, "/nix/store/" },
	{ &guix, ANY, IN_PATH, "/gnu/store/" },
	{ &rustup, ANY, IN_PATH, "/.rustup/toolchains/" },
	{ &spack, ANY, IN_PREFIX, ".spack" },
	{ &wheel, ANY, IN_PATH, "/site-packages/" },
	{ &wheel, ANY, IN_PATH, "/dist-packages/" },
	{ &conda, ANY, IN_PREFIX, "conda-meta" },
	{ &go, NO_DWARF, SECTION, ".note.go.buildid" },
	{ &cargo, TOO_LITTLE_DWARF, COMPILER, "rustc version" },
	{ &cargo, TOO_LITTLE_DWARF, IN_ANY_FOLDER, ".cargo-lock" }, /* an old rustc leaves no .comment */
	{ &meson, NO_LINES, IN_ANY_FOLDER, "meson-info" },
	{ &cmake, NO_LINES, IN_ANY_FOLDER, "CMakeCache.txt" },
};

/* Whether a folder above `path` has a file called `name`. */
static bool is_below(const char *path, const char *name, bool needs_prefix)
{
	static const char *const in_prefix[] = {
		"/bin/*", "/sbin/*", "/lib/*", "/lib64/*", "/libexec/*", NULL
	};
	bool found = false;

	for (const char *slash = path; !found && *path == '/' && (slash = strchr(slash + 1, '/'));) {
		char *file = hl_format("%.*s/%s", (int)(slash - path), path, name);
		found = (!needs_prefix || hl_matches_any(in_prefix, slash)) && access(file, F_OK) == 0;
		free(file);
	}
	return found;
}

static bool was_compiled_by(Elf *elf, const char *compiler)
{
	Elf_Scn *comment = hl_elf_section(elf, ".comment");
	const Elf_Data *data = comment ? elf_rawdata(comment, NULL) : NULL;

	return data && data->d_buf && memmem(data->d_buf, data->d_size, compiler, strlen(compiler));
}

static bool has_sign(const char *path, Elf *elf, enum sign sign, const char *text)
{
	switch (sign) {
	case IN_PATH:
		return strstr(path, text);
	case IN_PREFIX:
	case IN_ANY_FOLDER:
		return is_below(path, text, sign == IN_PREFIX);
	case SECTION:
		return hl_elf_section(elf, text);
	case COMPILER:
		return was_compiled_by(elf, text);
	}
	return false;
}

const struct hl_binary_origin *hl_binary_origin(const char *path, Elf *elf, enum hl_defect_kind defect)
{
	const struct hl_binary_origin *origin = NULL;
	/* A library is often found through another package's folder, by "..". */
	char *real = *path == '/' ? realpath(path, NULL) : NULL;

	for (size_t i = 0; !origin && i < HL_COUNT_OF(origins); i++)
		if (origins[i].defects & 1U << defect &&
		    has_sign(real ? real : path, elf, origins[i].sign, origins[i].text))
			origin = origins[i].origin;
	free(real);
	return origin;
}
