#include "report/symbols/elf/binary.h"

#include "report/model/stacks.h"
#include "report/symbols/debug_files.h"
#include "report/symbols/demangle.h"
#include "report/symbols/elf/returned_string.h"
#include "report/symbols/elf/signature.h"
#include "report/symbols/elf/table.h"
#include "report/symbols/elf/units.h"
#include "report/symbols/runtime_names.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

struct hl_binary {
	const char *path;
	struct hl_debug_files files;
	struct hl_symbol_table symbols;
	struct hl_units units;
	struct hl_set names, wholes;
	struct hl_strings *strings;
	struct hl_defect defect; /* the first that a lookup has met */
};

/* What hl_split_unit gave for a unit. */
struct whole_unit {
	Dwarf_CU *key;
	Dwarf_Die die;
	bool complete;
};

/* The name that was worked out from a symbol, a function's DIE or a file name, by its address in memory. */
struct cached_name {
	const void *source;
	const char *name;
	bool known, demangled;
};

static void index_symbols(struct hl_symbol_table *symbols, const struct hl_debug_files *files)
{
	if (!hl_symbol_table_add(symbols, files->binary.elf, SHT_SYMTAB) &&
	    !hl_symbol_table_add(symbols, files->debug.elf, SHT_SYMTAB))
		hl_symbol_table_add(symbols, files->embedded.elf, SHT_SYMTAB);
	if (!symbols->names.count || files->embedded.elf || symbols->suppressions)
		hl_symbol_table_add(symbols, files->binary.elf, SHT_DYNSYM);
	hl_code_ranges_finish(&symbols->ranges);
}

struct hl_binary *hl_binary_open(const struct hl_module *module, const struct hl_search *search,
                                 struct hl_strings *strings, struct hl_error *error)
{
	struct hl_binary *binary = hl_alloc(1, sizeof *binary);

	binary->path = hl_intern(strings, module->path);
	binary->strings = strings;
	binary->names = HL_SET(const void *, struct cached_name);
	binary->wholes = HL_SET(Dwarf_CU *, struct whole_unit);
	if (hl_debug_files_open(&binary->files, module, search, error) < 0) {
		hl_binary_close(binary);
		return NULL;
	}
	hl_units_init(&binary->units, binary->files.dwarf);
	index_symbols(&binary->symbols, &binary->files);
	return binary;
}

void hl_binary_close(struct hl_binary *binary)
{
	if (!binary)
		return;
	hl_units_free(&binary->units);
	hl_set_clear(&binary->names);
	hl_set_clear(&binary->wholes);
	hl_symbol_table_free(&binary->symbols);
	hl_debug_files_close(&binary->files);
	free(binary->defect.subject);
	free(binary);
}

/* Frees `name`. */
static void remember(struct hl_binary *binary, struct cached_name *cached, char *name)
{
	cached->name = hl_intern_and_free(binary->strings, name);
	cached->known = true;
}

static struct cached_name symbol_at(struct hl_binary *binary, uint64_t address)
{
	const char *symbol = hl_symbol_table_find(&binary->symbols, address);

	if (!symbol)
		return (struct cached_name){ 0 };
	struct cached_name *cached = hl_set_entry(&binary->names, &symbol);
	if (!cached->known) {
		char *demangled = hl_demangle(symbol);
		cached->demangled = demangled;
		remember(binary, cached, demangled ? demangled : hl_symbol_base(symbol));
	}
	return *cached;
}

static int language_of(Dwarf_Die *die)
{
	Dwarf_Die unit;

	return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

/* After LTO only the origin's unit has the right language, and after dwz that unit may have none. */
static bool is_cxx(Dwarf_Die *function, Dwarf_Die *origin)
{
	enum { CXX_17 = 0x2a, CXX_20 = 0x2b }; /* not in older headers */
	int language = language_of(origin);

	if (language <= 0)
		language = language_of(function);
	return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
	       language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
	       language == CXX_17 || language == CXX_20;
}

static const char *function_name(struct hl_binary *binary, Dwarf_Die *function, bool inlined,
                                 uint64_t address)
{
	Dwarf_Die origin = hl_die_origin(function);
	struct cached_name symbol = inlined ? (struct cached_name){ 0 } : symbol_at(binary, address);
	struct cached_name *cached = hl_set_entry(&binary->names, inlined ? &origin.addr : &function->addr);

	if (!cached->known) {
		char *name = hl_signature_demangled(function);
		if (!name && symbol.demangled)
			name = hl_copy(symbol.name);
		/* A function with a symbol that is not mangled has a plain name, even in C++. */
		if (!name)
			name = hl_signature_composed(&binary->units, function,
			                             !symbol.name && is_cxx(function, &origin));
		remember(binary, cached, name);
	}
	return cached->name ? cached->name : symbol.name;
}

static const char *source_path(struct hl_binary *binary, Dwarf_Die *unit, const char *file)
{
	if (!file)
		return NULL;
	struct cached_name *cached = hl_set_entry(&binary->names, &file);
	if (!cached->known)
		remember(binary, cached, hl_unit_source_path(unit, file));
	return cached->name;
}

static struct hl_source_line line_at(struct hl_binary *binary, Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	int number = 0;

	if (!line || dwarf_lineno(line, &number) != 0)
		return (struct hl_source_line){ 0 };
	return (struct hl_source_line){ .file = source_path(binary, unit, dwarf_linesrc(line, NULL, NULL)),
		                        .line = (uint32_t)number };
}

static struct hl_source_line call_site(struct hl_binary *binary, Dwarf_Die *unit, Dwarf_Die *inlined)
{
	struct hl_source_line frame = { 0 };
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

static struct whole_unit whole_of(struct hl_binary *binary, Dwarf_Die *unit)
{
	struct whole_unit *whole = hl_set_entry(&binary->wholes, &unit->cu);

	if (!whole->die.cu)
		whole->complete = hl_split_unit(unit, binary->files.dwarf_path, &whole->die, &binary->defect);
	return *whole;
}

/* Start-up code, a static runtime and the main that rustc makes up have no DWARF, even with -g. */
static bool could_have_lines(const char *function)
{
	return strcmp(function, "main") != 0 && !hl_is_runtime_name(function) &&
	       !hl_is_operator_new(function);
}

/* Notes why an address is in no unit of the DWARF. */
static void note_missing_line(struct hl_binary *binary, const char *function)
{
	if (binary->defect.kind != HL_DEFECT_NONE)
		return;
	if (!binary->files.dwarf) {
		hl_defect_note(&binary->defect, binary->files.defect.kind, binary->files.defect.subject);
	} else if (!binary->units.ranges.count) {
		hl_defect_note(&binary->defect, HL_DEFECT_BAD_DWARF, binary->files.dwarf_path);
	} else if (function && could_have_lines(function)) {
		char *name = hl_short_name(function);
		hl_defect_note(&binary->defect, HL_DEFECT_SOME_LINES, name);
		free(name);
	}
}

void hl_binary_look_up(struct hl_binary *binary, uint64_t address, struct hl_build_names *names)
{
	struct hl_source_line frame = { 0 };
	Dwarf_Die unit, function;
	HL_ARRAY(const char *) callers = { 0 }; /* for each inlined frame, its caller's name in the DWARF */
	struct hl_name *name = hl_set_entry(&names->names, &address);
	bool in_function = false;

	if (hl_units_find(&binary->units, address, &unit)) {
		struct whole_unit whole = whole_of(binary, &unit);
		frame = line_at(binary, &unit, address);
		in_function = hl_units_function_at(&binary->units, &whole.die, address, &function);
		/* A skeleton lists no inlined calls, so an inlined line would pass for the function's own. */
		if (!whole.complete && !in_function)
			frame = (struct hl_source_line){ 0 };
	} else {
		note_missing_line(binary, symbol_at(binary, address).name);
	}
	while (in_function && dwarf_tag(&function) == DW_TAG_inlined_subroutine) {
		frame.function = function_name(binary, &function, true, address);
		HL_PUSH(names->lines, frame);
		frame = call_site(binary, &unit, &function);
		in_function = hl_units_parent(&binary->units, &function, &function);
		HL_PUSH(callers, in_function ? dwarf_diename(&function) : NULL);
	}
	frame.function = in_function ? function_name(binary, &function, false, address)
	                             : symbol_at(binary, address).name;
	HL_PUSH(names->lines, frame);
	name->length = (uint32_t)MIN(callers.count + 1, (size_t)HL_INLINE_LIMIT);
	name->start = names->lines.count - name->length;
	for (struct hl_source_line *caller = &names->lines.items[names->lines.count - 1]; callers.count;
	     caller--)
		hl_name_closure(binary->strings, caller - 1, caller, callers.items[--callers.count]);
	free(callers.items);
}

/* Whether __lsan_default_suppressions is there but not exported, so that the library could not call it. */
static bool hides_suppressions(const struct hl_binary *binary)
{
	return binary->symbols.suppressions && !binary->symbols.exports_suppressions;
}

const char *hl_binary_suppressions(struct hl_binary *binary)
{
	const struct hl_debug_files *files = &binary->files;

	if (!hides_suppressions(binary))
		return NULL;
	return hl_intern(binary->strings,
	                 hl_returned_string(files->binary.elf ? files->binary.elf : files->debug.elf,
	                                    binary->symbols.suppressions));
}

const char *hl_binary_advice(struct hl_binary *binary)
{
	char *advice = hl_defect_advice(&binary->defect, binary->path, binary->files.binary.elf);

	if (hides_suppressions(binary) && !hl_binary_suppressions(binary)) {
		char *both = hl_format(
			"%s%sThe __lsan_default_suppressions of %s cannot be read: link with -rdynamic.",
			advice ? advice : "", advice ? " " : "", hl_path_name(binary->path));
		free(advice);
		advice = both;
	}
	return hl_intern_and_free(binary->strings, advice);
}
