#include "report/symbols/advice.h"

#include "common/run/cache_folder.h"
#include "report/symbols/elf/elf_file.h"
#include "report/symbols/search.h"
#include "report/util/memory.h"
#include "report/util/path.h"
#include "report/util/patterns.h"

#include <string.h>
#include <unistd.h>

/* The package manager or build tool that made a binary. Each needs other advice. */
struct binary_origin {
	const char *package; /* NULL for a tool that the user builds with */
	const char *remedy;  /* with no full stop, and no slash: hidden.h would take that for a path */
};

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

static const struct binary_origin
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
	const struct binary_origin *origin;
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

static bool has_sign(const char *path, Elf *elf, enum sign sign, const char *text)
{
	if (sign == IN_PATH)
		return strstr(path, text);
	if (sign == SECTION)
		return hl_elf_section(elf, text);
	if (sign != COMPILER)
		return is_below(path, text, sign == IN_PREFIX);
	const Elf_Data *comment = hl_elf_section_data(elf, ".comment");
	return comment && memmem(comment->d_buf, comment->d_size, text, strlen(text));
}

/* Goes by the binary's path, the folders above it on this machine, and its sections. Returns NULL if the
 * origin is unknown, or has no remedy of its own for the defect. */
static const struct binary_origin *origin_of(const char *path, Elf *elf, enum hl_defect_kind defect)
{
	const struct binary_origin *origin = NULL;
	/* A library is often found through another package's folder, by "..". */
	char *real = *path == '/' ? realpath(path, NULL) : NULL;

	for (size_t i = 0; !origin && i < HL_COUNT_OF(origins); i++)
		if (origins[i].defects & 1U << defect &&
		    has_sign(real ? real : path, elf, origins[i].sign, origins[i].text))
			origin = origins[i].origin;
	free(real);
	return origin;
}

void hl_defect_note(struct hl_defect *defect, enum hl_defect_kind kind, const char *subject)
{
	if (defect->kind == HL_DEFECT_NONE)
		*defect = (struct hl_defect){ kind, subject ? hl_copy(subject) : NULL };
}

/* The advice where the binary's origin is unknown. A format takes the binary's name and then the subject, but
 * the subject first if that is a file at fault. */
static const char *const general_advice[] = {
	[HL_DEFECT_STRIPPED] = "%s is stripped: build it with -g and do not strip it, or give --debug-dir "
			       "the folder of an unstripped copy.",
	[HL_DEFECT_NO_LINES] = "%s has no line numbers: compile it with -g.",
	[HL_DEFECT_SOME_LINES] = "Part of %s has no line numbers, such as %s: compile that with -g.",
	[HL_DEFECT_NO_DEBUG_FILE] = "The debug file of %s, %s, is missing: give its folder with --debug-dir.",
	[HL_DEFECT_DWARF_NOT_KEPT] = "%s has changed since the run, and its line numbers were too large to "
				     "keep: raise names:keep, or make room for the cache.",
	[HL_DEFECT_NO_DWZ_FILE] = "The dwz file of %s, %s, is missing or from another build: give the right "
				  "one's folder with --debug-dir.",
	[HL_DEFECT_NO_SPLIT_FILE] = "%s lacks its split DWARF: restore %s, or build without -gsplit-dwarf.",
	[HL_DEFECT_STALE_DEBUG_FILE] =
		"%s is from another build of %s: give the right one's folder with --debug-dir.",
	[HL_DEFECT_STALE_SPLIT_FILE] = "%s is damaged or from another build of %s: rebuild and run again.",
	[HL_DEFECT_NO_DWP_SUPPORT] =
		"Reading %s needs elfutils 0.191 or later: keep the .dwo files of %s instead.",
	[HL_DEFECT_NO_ZSTD_SUPPORT] = "This libelf cannot unpack the zstd sections of %s: convert them with "
				      "objcopy --compress-debug-sections=zlib.",
	[HL_DEFECT_NO_SUP_SUPPORT] = "The .debug_sup link in %s is not supported: run dwz without --dwarf-5.",
	[HL_DEFECT_BAD_DWARF] = "The DWARF in %s cannot be read: rebuild or reinstall it.",
};

char *hl_defect_advice(const struct hl_defect *defect, const char *path, Elf *elf)
{
	const char *name = hl_path_name(path);
	enum hl_defect_kind kind = defect->kind;

	if (kind == HL_DEFECT_NONE)
		return NULL;
	if (kind <= HL_DEFECT_NO_DEBUG_FILE && hl_is_from_distribution(path))
		return hl_format("For names and lines in %s, install its -dbgsym or -debuginfo package%s.",
		                 name,
		                 hl_debuginfod_is_configured() ? ": debuginfod did not supply it"
		                                               : ", or set DEBUGINFOD_URLS");
	const struct binary_origin *origin = origin_of(path, elf, kind);
	if (!origin)
		return kind < HL_DEFECT_STALE_DEBUG_FILE
		               ? hl_format(general_advice[kind], name, defect->subject)
		               : hl_format(general_advice[kind], defect->subject, name);
	const char *fault = kind == HL_DEFECT_NO_LINES     ? "has no line numbers"
	                    : kind == HL_DEFECT_SOME_LINES ? "lacks some line numbers"
	                                                   : "is stripped";
	return origin->package ? hl_format("%s, of %s, %s: %s.", name, origin->package, fault, origin->remedy)
	                       : hl_format("%s %s: %s.", name, fault, origin->remedy);
}
