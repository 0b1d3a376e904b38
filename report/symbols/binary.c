#include "report/symbols/binary.h"

#include "common/sys.h"
#include "report/symbols/demangle.h"
#include "report/symbols/signature.h"
#include "report/util/path.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct hl_binary {
	Dwfl *session;
	Dwfl_Module *module;
	Dwarf_Addr elf_bias, dwarf_bias;
	struct hl_ranges symbols; /* libdw's own search is linear */
	struct hl_units units;
	struct hl_set names;
	struct hl_strings *strings;
};

/* What was worked out from a symbol, a function's entry or a file name, by its address in libdw's memory. */
struct cached_name {
	const void *source;
	const char *name;
	bool known, demangled;
};

static bool has_build_id(int fd, const char *expected)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	const void *bytes = NULL;
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	bool same = size > 0 && strlen(expected) == 2 * (size_t)size;

	for (ssize_t i = 0; same && i < size; i++) {
		char digits[3];
		snprintf(digits, sizeof digits, "%02x", ((const unsigned char *)bytes)[i]);
		same = memcmp(digits, expected + 2 * i, 2) == 0;
	}
	elf_end(elf);
	return same;
}

/* Returns NULL, or why the file cannot be trusted for names. */
static const char *difference(int fd, const struct hl_module *module)
{
	struct stat status;

	if (*module->build_id)
		return has_build_id(fd, module->build_id) ? NULL
		                                          : "it has changed since the run (another build ID)";
	if (!module->file_size && !module->file_mtime_ns)
		return "it has no build ID, and its size and time were not recorded";
	if (fstat(fd, &status) != 0 || (uint64_t)status.st_size != module->file_size ||
	    hl_nanoseconds(status.st_mtim) != module->file_mtime_ns)
		return "it has changed since the run (another size or time)";
	return NULL;
}

/* Returns a descriptor, or -1 and the reason. The path is untrusted, and opening a device can have effects.
 */
static int open_unchanged(const struct hl_module *module, const char **fault)
{
	struct stat status;

	if (stat(module->path, &status) == 0 && !S_ISREG(status.st_mode)) {
		*fault = "it is not a regular file";
		return -1;
	}
	int fd = open(module->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	*fault = fd < 0 ? strerror(errno) : difference(fd, module);
	if (fd >= 0 && *fault)
		close(fd);
	return *fault ? -1 : fd;
}

/* Of several names for one function, prefer the one that callers write: strdup, not __strdup. */
static uint64_t preference(const char *name, const GElf_Sym *symbol)
{
	size_t underscores = hl_starts_with(name, "_Z") ? 0 : strspn(name, "_");

	return (underscores < 3 ? 3 - underscores : 0) * 2 + (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

static void index_symbols(struct hl_binary *binary)
{
	int count = dwfl_module_getsymtab(binary->module);

	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		GElf_Word section;
		const char *name =
			dwfl_module_getsym_info(binary->module, i, &symbol, &address, &section, NULL, NULL);
		if (!name || !*name || section == SHN_UNDEF)
			continue;
		int type = GELF_ST_TYPE(symbol.st_info);
		if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_NOTYPE)
			hl_ranges_add(&binary->symbols, address, address + symbol.st_size,
			              preference(name, &symbol) << 32 | (UINT32_MAX - (uint32_t)i));
	}
	hl_ranges_finish(&binary->symbols);
}

struct hl_binary *hl_binary_open(const struct hl_module *module, const struct hl_search *search,
                                 struct hl_strings *strings, struct hl_error *error)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	struct hl_binary *binary = hl_alloc(1, sizeof *binary);
	const char *fault;

	(void)search;
	binary->session = dwfl_begin(&callbacks);
	binary->strings = strings;
	binary->names = HL_SET(const void *, struct cached_name);
	if (!binary->session)
		hl_out_of_memory();
	int fd = open_unchanged(module, &fault);
	if (fd >= 0) {
		binary->module = dwfl_report_elf(binary->session, module->path, module->path, fd, 0, true);
		if (!binary->module)
			close(fd);
		if (!binary->module || dwfl_report_end(binary->session, NULL, NULL) != 0 ||
		    !dwfl_module_getelf(binary->module, &binary->elf_bias))
			fault = dwfl_errmsg(-1);
	}
	if (fault) {
		hl_error_set(error, "No names from %s: %s.", module->path, fault);
		hl_binary_close(binary);
		return NULL;
	}
	hl_units_init(&binary->units, dwfl_module_getdwarf(binary->module, &binary->dwarf_bias));
	index_symbols(binary);
	return binary;
}

void hl_binary_close(struct hl_binary *binary)
{
	if (!binary)
		return;
	hl_units_free(&binary->units);
	hl_set_clear(&binary->names);
	free(binary->symbols.items);
	dwfl_end(binary->session);
	free(binary);
}

/* Frees `name`. */
static void remember(struct hl_binary *binary, struct cached_name *cached, char *name)
{
	cached->name = hl_intern(binary->strings, name);
	cached->known = true;
	free(name);
}

static struct cached_name symbol_at(struct hl_binary *binary, uint64_t address)
{
	uint64_t found = hl_ranges_find(&binary->symbols, address + binary->elf_bias);
	GElf_Sym entry;
	GElf_Addr start;

	if (!found)
		return (struct cached_name){ 0 };
	int index = (int)(UINT32_MAX - (uint32_t)found);
	const char *symbol = dwfl_module_getsym_info(binary->module, index, &entry, &start, NULL, NULL, NULL);
	struct cached_name *cached = hl_set_entry(&binary->names, &symbol);
	if (!cached->known) {
		char *base = hl_symbol_base(symbol), *demangled = hl_demangle(base);
		cached->demangled = demangled;
		remember(binary, cached, demangled ? demangled : hl_copy(base));
		free(base);
	}
	return *cached;
}

static bool is_cxx(Dwarf_Die *unit)
{
	enum { CXX_17 = 0x2a, CXX_20 = 0x2b }; /* not in older headers */
	int language = dwarf_srclang(unit);

	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
	       language == CXX_17 || language == CXX_20;
}

static const char *function_name(struct hl_binary *binary, Dwarf_Die *function, bool inlined,
                                 uint64_t address)
{
	Dwarf_Die origin = hl_die_origin(function), unit;
	struct cached_name symbol = inlined ? (struct cached_name){ 0 } : symbol_at(binary, address);
	struct cached_name *cached = hl_set_entry(&binary->names, inlined ? &origin.addr : &function->addr);

	if (!cached->known) {
		char *name = hl_signature_demangled(function);
		if (!name && symbol.demangled)
			name = hl_copy(symbol.name);
		/* A function of its own whose symbol is not mangled has a plain name in any language. */
		if (!name)
			name = hl_signature_composed(
				&binary->units, function,
				!symbol.name && dwarf_diecu(&origin, &unit, NULL, NULL) && is_cxx(&unit));
		remember(binary, cached, name);
	}
	return cached->name ? cached->name : symbol.name;
}

static const char *source_path(struct hl_binary *binary, Dwarf_Die *unit, const char *file)
{
	Dwarf_Attribute attribute;

	if (!file)
		return NULL;
	struct cached_name *cached = hl_set_entry(&binary->names, &file);
	if (!cached->known) {
		const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
		remember(binary, cached, hl_path_join(folder && *folder == '/' ? folder : "", file));
	}
	return cached->name;
}

static struct hl_frame line_at(struct hl_binary *binary, Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	int number = 0;

	if (!line || dwarf_lineno(line, &number) != 0)
		return (struct hl_frame){ 0 };
	return (struct hl_frame){ .file = source_path(binary, unit, dwarf_linesrc(line, NULL, NULL)),
		                  .line = (uint32_t)number };
}

static struct hl_frame call_site(struct hl_binary *binary, Dwarf_Die *unit, Dwarf_Die *inlined)
{
	struct hl_frame frame = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word value;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &value) == 0 &&
	    dwarf_getsrcfiles(unit, &files, NULL) == 0)
		frame.file = source_path(binary, unit, dwarf_filesrc(files, value, NULL, NULL));
	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &value) == 0)
		frame.line = (uint32_t)value;
	return frame;
}

void hl_binary_look_up(struct hl_binary *binary, uint64_t address, struct hl_frame_list *frames)
{
	uint64_t dwarf_address = address + binary->elf_bias - binary->dwarf_bias;
	struct hl_frame frame = { 0 };
	Dwarf_Die unit, function;
	bool in_function = false;

	if (hl_units_find(&binary->units, dwarf_address, &unit)) {
		frame = line_at(binary, &unit, dwarf_address);
		in_function = hl_units_function_at(&binary->units, &unit, dwarf_address, &function);
	}
	while (in_function && dwarf_tag(&function) == DW_TAG_inlined_subroutine) {
		frame.function = function_name(binary, &function, true, address);
		frame.inlined = true;
		HL_PUSH(*frames, frame);
		frame = call_site(binary, &unit, &function);
		in_function = hl_units_parent(&binary->units, &function, &function);
	}
	frame.function = in_function ? function_name(binary, &function, false, address)
	                             : symbol_at(binary, address).name;
	HL_PUSH(*frames, frame);
}

const char *hl_binary_advice(struct hl_binary *binary)
{
	(void)binary;
	return NULL;
}

const char *hl_binary_suppressions(struct hl_binary *binary)
{
	(void)binary;
	return NULL;
}
