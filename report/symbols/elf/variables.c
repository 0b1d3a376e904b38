#include "report/symbols/elf/variables.h"

#include "report/symbols/debug_files.h"
#include "report/symbols/demangle.h"
#include "report/symbols/elf/units.h"
#include "report/util/figures.h"

#include <dwarf.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_NESTING = 200 };

/* Identifies a variable. A thread-local address is an offset, and may equal a global variable's address. */
struct variable_key {
	uint64_t address, is_thread_local;
};

static enum hl_variable_kind kind_of(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr section;
	size_t names;

	if (GELF_ST_TYPE(symbol->st_info) == STT_TLS)
		return HL_VARIABLE_THREAD_LOCAL;
	if (!gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) || !(section.sh_flags & SHF_ALLOC))
		return HL_VARIABLE_KINDS;
	const char *name =
		elf_getshdrstrndx(elf, &names) == 0 ? elf_strptr(elf, names, section.sh_name) : NULL;
	return section.sh_flags & SHF_WRITE && !(name && hl_starts_with(name, ".data.rel.ro"))
	               ? HL_VARIABLE_WRITABLE
	               : HL_VARIABLE_CONSTANT;
}

static struct variable_key location_of(const struct hl_variable *variable)
{
	return (struct variable_key){ variable->address, variable->kind == HL_VARIABLE_THREAD_LOCAL };
}

/* Lists each variable once, by its mangled name with the fewest leading underscores. Returns whether the file
 * has a table of this type. */
static bool read_symbols(Elf *elf, uint32_t type, struct hl_globals *found)
{
	Elf_Scn *section = hl_elf_section_of_type(elf, type);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	struct hl_set seen = HL_SET(struct variable_key, struct variable_key);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(section, &header))
		return false;
	for (int i = 1; i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
		int symbol_type = GELF_ST_TYPE(symbol.st_info);
		if ((symbol_type != STT_OBJECT && symbol_type != STT_TLS) || symbol.st_shndx == SHN_UNDEF)
			continue;
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
		struct hl_variable variable = { name, .address = symbol.st_value,
			                        .bytes = (int64_t)symbol.st_size,
			                        .kind = kind_of(elf, &symbol) };
		struct variable_key location = location_of(&variable);
		if (!name || variable.bytes <= 0 || variable.kind == HL_VARIABLE_KINDS)
			continue;
		uint32_t id = hl_set_add(&seen, &location);
		if (!found->largest.count || id > found->largest.count)
			HL_PUSH(found->largest, variable);
		else if (strspn(name, "_") < strspn(found->largest.items[id - 1].name, "_"))
			found->largest.items[id - 1] = variable;
	}
	hl_set_clear(&seen);
	return true;
}

static bool location_in(Dwarf_Die *die, struct variable_key *location)
{
	Dwarf_Attribute attribute, indexed;
	Dwarf_Op *steps;
	size_t count;

	if (!dwarf_attr(die, DW_AT_location, &attribute) ||
	    dwarf_getlocation(&attribute, &steps, &count) != 0 || !count || count > 2)
		return false;
	*location = (struct variable_key){ steps->number, count == 2 };
	if (count == 2 && steps[1].atom != DW_OP_form_tls_address &&
	    steps[1].atom != DW_OP_GNU_push_tls_address)
		return false;
	if (steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index)
		return dwarf_getlocation_attr(&attribute, steps, &indexed) == 0 &&
		       dwarf_formaddr(&indexed, &location->address) == 0;
	if (steps->atom == DW_OP_constx || steps->atom == DW_OP_GNU_const_index)
		return dwarf_getlocation_attr(&attribute, steps, &indexed) == 0 &&
		       dwarf_formudata(&indexed, &location->address) == 0;
	return steps->atom == DW_OP_addr || count == 2;
}

struct variable_walk {
	struct hl_set wanted; /* the locations of found->largest, in the same order */
	struct hl_globals *found;
	struct hl_strings *strings;
	Dwarf_Die unit; /* the current one; with split DWARF, its skeleton */
};

/* dwarf_decl_file takes file 0 for none, although DWARF 5 has one. */
static const char *declared_in(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Half version;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) != 0 ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

static void take_line(struct variable_walk *walk, Dwarf_Die *die)
{
	struct variable_key location;
	uint32_t id = location_in(die, &location) ? hl_set_find(&walk->wanted, &location) : 0;
	const char *file = id ? declared_in(die) : NULL;
	int line;

	if (!file || dwarf_decl_line(die, &line) != 0)
		return;
	struct hl_variable *declared = &walk->found->largest.items[id - 1];
	declared->file = hl_intern_and_free(walk->strings, hl_unit_source_path(&walk->unit, file));
	declared->line = (uint32_t)line;
}

static void walk_below(struct variable_walk *walk, Dwarf_Die *outer, int nesting)
{
	Dwarf_Die die;

	for (int end = nesting > MAX_NESTING || dwarf_child(outer, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_variable || tag == DW_TAG_common_block)
			take_line(walk, &die);
		else if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
		         tag == DW_TAG_lexical_block)
			walk_below(walk, &die, nesting + 1);
	}
}

static void find_lines(const struct hl_debug_files *files, struct hl_globals *found,
                       struct hl_strings *strings)
{
	struct variable_walk walk = { .wanted = HL_SET(struct variable_key, struct variable_key),
		                      .found = found,
		                      .strings = strings };
	struct hl_defect defect = { 0 };
	Dwarf_Die whole;

	for (size_t i = 0; i < found->largest.count; i++) {
		struct variable_key location = location_of(&found->largest.items[i]);
		hl_set_add(&walk.wanted, &location);
	}
	for (Dwarf_CU *cu = NULL; dwarf_get_units(files->dwarf, cu, &cu, NULL, NULL, &walk.unit, NULL) == 0;)
		if (walk.unit.cu && hl_split_unit(&walk.unit, files->dwarf_path, &whole, &defect))
			walk_below(&walk, &whole, 0);
	free(defect.subject);
	hl_set_clear(&walk.wanted);
}

static int largest_first(const void *left, const void *right)
{
	const struct hl_variable *a = left, *b = right;

	return a->bytes != b->bytes ? HL_COMPARE(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

void hl_variables_trim(struct hl_globals *globals, size_t most)
{
	HL_SORT(globals->largest, largest_first);
	globals->largest.count = MIN(globals->largest.count, most);
}

static bool add_from(const struct hl_debug_files *files, const struct hl_module *module,
                     const struct hl_variable_query *query, struct hl_globals *globals)
{
	struct hl_globals found = { 0 };
	bool is_whole = read_symbols(files->binary.elf, SHT_SYMTAB, &found) ||
	                read_symbols(files->debug.elf, SHT_SYMTAB, &found);

	if (!is_whole)
		read_symbols(files->binary.elf, SHT_DYNSYM, &found);
	for (size_t i = 0; i < found.largest.count; i++) {
		int64_t *sum = &globals->bytes[found.largest.items[i].kind];
		*sum = hl_sum(*sum, found.largest.items[i].bytes);
	}
	globals->count += (int64_t)found.largest.count;
	hl_variables_trim(&found, query->most);
	if (files->dwarf && found.largest.count)
		find_lines(files, &found, query->strings);
	for (size_t i = 0; i < found.largest.count; i++) {
		struct hl_variable variable = found.largest.items[i];
		char *name = hl_demangle(variable.name);
		variable.name =
			hl_intern_and_free(query->strings, name ? name : hl_symbol_base(variable.name));
		variable.module = hl_intern(query->strings, module->path);
		HL_PUSH(globals->largest, variable);
	}
	hl_globals_free(&found);
	return is_whole;
}

bool hl_variables_add(const struct hl_module *module, const struct hl_variable_query *query,
                      struct hl_globals *globals)
{
	struct hl_debug_files files = { 0 };
	struct hl_error error;
	bool is_whole = true;

	if (query->largest_file && module->file_size > query->largest_file)
		hl_string_list_add(&globals->caveats, "%s is left out: its %s is above tools:nm-max-size.",
		                   module->path,
		                   hl_size((int64_t)MIN(module->file_size, (uint64_t)INT64_MAX)).text);
	else if (hl_debug_files_open(&files, module, query->search, &error) < 0)
		hl_string_list_add(&globals->caveats, "%s", error.message);
	else
		is_whole = add_from(&files, module, query, globals);
	hl_debug_files_close(&files);
	return is_whole;
}
