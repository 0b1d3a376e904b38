#include "report/symbols/origin.h"

#include "report/symbols/elf/elf_file.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <string.h>
#include <unistd.h>

enum sign {
	IN_PATH,       /* a part of the binary's path */
	IN_PREFIX,     /* a file in the folder that has the binary's bin or lib */
	IN_ANY_FOLDER, /* a file in any folder above the binary */
	SECTION,       /* the name of one of its sections */
	COMPILER,      /* a part of its .comment */
};

/* The lacks that a remedy is for. */
enum {
	NO_LINES = 1 << HL_LACK_LINES,
	NO_DWARF = NO_LINES | 1 << HL_LACK_SYMBOLS,
	TOO_LITTLE_DWARF = NO_DWARF | 1 << HL_LACK_SOME_LINES, /* Rust's standard library brings its own */
	ANY = TOO_LITTLE_DWARF | 1 << HL_LACK_DEBUG_FILE,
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
	unsigned lacks;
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
	{ &cargo, TOO_LITTLE_DWARF, IN_ANY_FOLDER,
	  ".cargo-lock" }, /* older versions of rustc leave no comment */
	{ &meson, NO_LINES, IN_ANY_FOLDER, "meson-info" },
	{ &cmake, NO_LINES, IN_ANY_FOLDER, "CMakeCache.txt" },
};

/* The folder is the first `length` bytes of `path`. */
static bool folder_has(const char *path, size_t length, const char *name)
{
	char *file = hl_format("%.*s/%s", (int)length, path, name);
	bool exists = access(file, F_OK) == 0;

	free(file);
	return exists;
}

static bool is_below(const char *path, const char *name, bool needs_prefix)
{
	static const char *const parts[] = { "/bin/", "/sbin/", "/lib/", "/lib64/", "/libexec/" };

	for (const char *slash = path; *path == '/' && (slash = strchr(slash + 1, '/'));) {
		bool is_prefix = false;
		for (size_t i = 0; i < HL_COUNT_OF(parts); i++)
			is_prefix |= hl_starts_with(slash, parts[i]);
		if ((is_prefix || !needs_prefix) && folder_has(path, (size_t)(slash - path), name))
			return true;
	}
	return false;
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

const struct hl_binary_origin *hl_binary_origin(const char *path, Elf *elf, enum hl_lack_kind lack)
{
	const struct hl_binary_origin *origin = NULL;
	/* A library is often found through another package's folder, by "..". */
	char *real = *path == '/' ? realpath(path, NULL) : NULL;

	for (size_t i = 0; !origin && i < HL_COUNT_OF(origins); i++)
		if (origins[i].lacks & 1U << lack &&
		    has_sign(real ? real : path, elf, origins[i].sign, origins[i].text))
			origin = origins[i].origin;
	free(real);
	return origin;
}
