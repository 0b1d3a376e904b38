#include "report/symbols/debug_files.h"

#include "common/run/cache_folder.h"
#include "common/sys/sys.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <sys/stat.h>

/* What a debug file must match: the build ID if both have one, and else the checksum. */
struct wanted {
	const char *build_id; /* may be empty */
	const char *link;     /* the name in .gnu_debuglink; NULL if there is none, and so no checksum */
	GElf_Word checksum;
};

static bool is_wanted(Elf *elf, const struct wanted *wanted)
{
	char *build_id = hl_elf_build_id(elf);
	bool same = *build_id && *wanted->build_id ? strcmp(build_id, wanted->build_id) == 0
	                                           : wanted->link && hl_elf_checksum(elf) == wanted->checksum;

	free(build_id);
	return same;
}

/* Returns NULL, or why the file cannot be trusted for names. */
static const char *mismatch(const struct hl_elf_file *file, const struct hl_module *module)
{
	struct stat status;

	if (*module->build_id)
		return is_wanted(file->elf, &(struct wanted){ .build_id = module->build_id })
		               ? NULL
		               : "it has changed since the run (another build ID)";
	if (!module->file_size && !module->file_mtime_ns)
		return "it has no build ID, and its size and time were not recorded";
	if (fstat(file->fd, &status) != 0 || (uint64_t)status.st_size != module->file_size ||
	    hl_nanoseconds(status.st_mtim) != module->file_mtime_ns)
		return "it has changed since the run (another size or time)";
	return NULL;
}

/* If the binary is not found, `error` says why: of the recorded paths, it is about the first that has an ELF
 * file, or else about the first. */
static void open_binary(struct hl_elf_file *binary, const struct hl_module *module,
                        const struct hl_search *search, struct hl_error *error)
{
	struct hl_string_list paths = { 0 };
	bool told_of_file = false;

	hl_search_recorded(search, module->path, &paths);
	size_t recorded = paths.count;
	hl_search_copies(search, module->path, module->build_id, &paths);
	hl_search_process(module, &paths);
	for (size_t i = 0; i < paths.count && !binary->elf; i++) {
		const char *fault = hl_elf_open(binary, paths.items[i]);
		bool opened = !fault;
		if (opened && (fault = mismatch(binary, module)))
			hl_elf_close(binary);
		if (!fault || i >= recorded || told_of_file || (i && !opened))
			continue;
		hl_error_set(
			error, "No names from %s: %s. %s", paths.items[i], fault,
			opened ? "Run the program again, or give --debug-dir the folder of the old build."
			       : "If there is a copy, give --sysroot or --debug-dir.");
		told_of_file = opened;
	}
	hl_string_list_free(&paths);
}

static struct hl_elf_file open_kept_copy(const struct hl_module *module)
{
	struct hl_elf_file copy = { 0 };
	struct hl_string_list paths = { 0 };

	hl_search_kept_copies(module, &paths);
	for (size_t i = 0; i < paths.count && !copy.elf; i++)
		if (!hl_elf_open(&copy, paths.items[i]) && *module->build_id && mismatch(&copy, module))
			hl_elf_close(&copy);
	hl_string_list_free(&paths);
	/* The cache drops the copies with the oldest times first. */
	if (copy.elf)
		futimens(copy.fd, NULL);
	return copy;
}

static bool lacks_zstd_support(Elf *elf)
{
	enum { COMPRESSED_WITH_ZSTD = 2 }; /* not in older headers */
	GElf_Chdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_WITH_ZSTD)
			return elf_compress(section, 0, 0) < 0;
	return false;
}

static Dwarf *begin_dwarf(const struct hl_elf_file *file, struct hl_defect *defect)
{
	if (lacks_zstd_support(file->elf)) {
		hl_defect_note(defect, HL_DEFECT_NO_ZSTD_SUPPORT, file->path);
		return NULL;
	}
	/* libdw may resolve references to a supplementary file in the wrong file, and give wrong names. */
	if (hl_elf_section(file->elf, ".debug_sup")) {
		hl_defect_note(defect, HL_DEFECT_NO_SUP_SUPPORT, file->path);
		return NULL;
	}
	Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (!dwarf)
		hl_defect_note(defect, HL_DEFECT_BAD_DWARF, file->path);
	return dwarf;
}

/* Opens the next matching file from index `*at` on, and asks debuginfod after the last path. `*stale` gets
 * the path of a file that has the right name but is of another build. */
static bool next_wanted(struct hl_elf_file *file, const struct hl_string_list *paths, size_t *at,
                        const struct wanted *wanted, const char **stale)
{
	*file = (struct hl_elf_file){ 0 };
	while (*at <= paths->count) {
		const char *path = *at < paths->count ? paths->items[*at] : NULL;
		int fd = path ? -1 : hl_debuginfod_fetch(wanted->build_id);
		++*at;
		if (path)
			hl_elf_open(file, path);
		else if (fd >= 0)
			hl_elf_adopt(file, fd, "the file from debuginfod");
		if (!file->elf)
			continue;
		if (is_wanted(file->elf, wanted))
			return true;
		if (path && wanted->link && strcmp(hl_path_name(path), hl_path_name(wanted->link)) == 0)
			*stale = path;
		hl_elf_close(file);
	}
	return false;
}

/* False if the DWARF needs a dwz file that is not found: it would lack names and types at random. */
static bool attach_dwz_file(struct hl_debug_files *files, const struct hl_search *search)
{
	const char *link, *stale;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(files->dwarf, &link, &bytes);
	struct hl_string_list paths = { 0 };
	size_t at = 0;

	if (size < 0)
		hl_defect_note(&files->defect, HL_DEFECT_BAD_DWARF, files->dwarf_path);
	if (size <= 0)
		return size == 0;
	char *build_id = hl_build_id_text(bytes, (size_t)size);
	hl_search_dwz_file(search, files->dwarf_path, build_id, link, &paths);
	while (!files->dwz_dwarf &&
	       next_wanted(&files->dwz, &paths, &at, &(struct wanted){ .build_id = build_id }, &stale)) {
		/* libdw would follow a further link by itself. */
		if (!hl_elf_section(files->dwz.elf, ".gnu_debugaltlink"))
			files->dwz_dwarf = begin_dwarf(&files->dwz, &files->defect);
		if (!files->dwz_dwarf)
			hl_elf_close(&files->dwz);
	}
	if (files->dwz_dwarf)
		dwarf_setalt(files->dwarf, files->dwz_dwarf);
	else
		hl_defect_note(&files->defect, HL_DEFECT_NO_DWZ_FILE, link);
	hl_string_list_free(&paths);
	free(build_id);
	return files->dwz_dwarf;
}

static bool use_dwarf_of(struct hl_debug_files *files, const struct hl_elf_file *file,
                         const struct hl_search *search)
{
	bool has_units =
		hl_elf_section(file->elf, ".debug_info") || hl_elf_section(file->elf, ".zdebug_info");

	files->dwarf = has_units ? begin_dwarf(file, &files->defect) : NULL;
	files->dwarf_path = file->path;
	if (files->dwarf && attach_dwz_file(files, search))
		return true;
	dwarf_end(files->dwarf);
	files->dwarf = NULL;
	files->dwarf_path = NULL;
	return false;
}

/* Keeps `file` as the debug file if its DWARF can be read, or if it is the first with a symbol table.
 * Otherwise it is closed. */
static void offer_debug_file(struct hl_debug_files *files, struct hl_elf_file file,
                             const struct hl_search *search)
{
	if (use_dwarf_of(files, &file, search) ||
	    (!files->debug.elf && hl_elf_section_of_type(file.elf, SHT_SYMTAB))) {
		hl_elf_close(&files->debug);
		files->debug = file;
	} else {
		hl_elf_close(&file);
	}
}

static void open_debug_file(struct hl_debug_files *files, const struct hl_module *module,
                            const struct hl_search *search)
{
	struct wanted wanted = { .build_id = module->build_id };
	struct hl_string_list paths = { 0 };
	const char *stale = NULL;
	size_t at = 0;

	if (files->binary.elf)
		wanted.link = dwelf_elf_gnu_debuglink(files->binary.elf, &wanted.checksum);
	hl_search_debug_file(search, module->path, module->build_id, wanted.link, &paths);
	for (struct hl_elf_file file; !files->dwarf && next_wanted(&file, &paths, &at, &wanted, &stale);)
		offer_debug_file(files, file, search);
	if (stale && !files->dwarf)
		hl_defect_note(&files->defect, HL_DEFECT_STALE_DEBUG_FILE, stale);
	/* With a symbol table of its own, the binary may have been taken for its debug file. */
	if (wanted.link && !files->dwarf &&
	    (!files->debug.elf || hl_elf_section(files->debug.elf, ".gnu_debuglink")))
		hl_defect_note(&files->defect, HL_DEFECT_NO_DEBUG_FILE, wanted.link);
	hl_string_list_free(&paths);
}

int hl_debug_files_open(struct hl_debug_files *files, const struct hl_module *module,
                        const struct hl_search *search, struct hl_error *error)
{
	*files = (struct hl_debug_files){ 0 };
	open_binary(&files->binary, module, search, error);
	bool is_gone = !files->binary.elf;
	if (is_gone)
		files->binary = open_kept_copy(module);
	if (is_gone && files->binary.elf && hl_ends_with(files->binary.path, HL_KEPT_SYMBOLS_SUFFIX))
		hl_defect_note(&files->defect, HL_DEFECT_DWARF_NOT_KEPT, NULL);
	if (!use_dwarf_of(files, &files->binary, search))
		open_debug_file(files, module, search);
	if (!files->dwarf && !is_gone) /* it may have been stripped after the run */
		offer_debug_file(files, open_kept_copy(module), search);
	if (!files->binary.elf && !files->debug.elf)
		return -ENOENT;
	if (files->dwarf)
		return 0;
	bool has_symbols = files->debug.elf || hl_elf_section_of_type(files->binary.elf, SHT_SYMTAB);
	if (!has_symbols)
		hl_elf_open_embedded(&files->embedded, files->binary.elf);
	hl_defect_note(&files->defect, has_symbols ? HL_DEFECT_NO_LINES : HL_DEFECT_STRIPPED, NULL);
	return 0;
}

void hl_debug_files_close(struct hl_debug_files *files)
{
	dwarf_end(files->dwarf);
	dwarf_end(files->dwz_dwarf);
	hl_elf_close(&files->binary);
	hl_elf_close(&files->debug);
	hl_elf_close(&files->dwz);
	hl_elf_close(&files->embedded);
	free(files->defect.subject);
}
