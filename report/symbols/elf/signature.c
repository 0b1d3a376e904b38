#include "report/symbols/elf/signature.h"

#include "common/sys/strbuf.h"
#include "report/symbols/demangle.h"
#include "report/symbols/runtime_names.h"
#include "report/util/memory.h"

#include <ctype.h>
#include <dwarf.h>
#include <string.h>

/* References in a damaged file may go round in circles. */
enum { MAX_REFERENCES = 16, MAX_STEPS = 2000, MAX_NAME_SIZE = 8192 };

struct composer {
	struct hl_units *units;
	struct hl_strbuf text;
	int steps;
};

static Dwarf_Die follow(Dwarf_Die *start, unsigned reference)
{
	Dwarf_Die die = *start, next;
	Dwarf_Attribute attribute;

	for (int i = 0;
	     i < MAX_REFERENCES && dwarf_formref_die(dwarf_attr(&die, reference, &attribute), &next); i++)
		die = next;
	return die;
}

Dwarf_Die hl_die_origin(Dwarf_Die *function)
{
	return follow(function, DW_AT_abstract_origin);
}

char *hl_signature_demangled(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *symbol = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	if (!symbol)
		symbol =
			dwarf_formstring(dwarf_attr_integrate(function, DW_AT_MIPS_linkage_name, &attribute));
	return symbol ? hl_demangle(symbol) : NULL;
}

static Dwarf_Die *type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

/* As the demangler spells it, so that a function has one name whether or not it was inlined. */
static const char *base_type_name(const char *name)
{
	static const char *const spellings[][2] = {
		{ "long int", "long" },           { "long unsigned int", "unsigned long" },
		{ "short int", "short" },         { "short unsigned int", "unsigned short" },
		{ "long long int", "long long" }, { "long long unsigned int", "unsigned long long" },
	};

	for (size_t i = 0; name && i < HL_COUNT_OF(spellings); i++)
		if (strcmp(name, spellings[i][0]) == 0)
			return spellings[i][1];
	return name ? name : "?";
}

static void add_qualified(struct composer *composer, Dwarf_Die *die);
static void add_parameters(struct composer *composer, Dwarf_Die *function);

/* What a modifier adds to the name of the type that it modifies. NULL if the tag is no modifier. */
static const char *type_suffix(int tag)
{
	static const char *const suffixes[] = {
		[DW_TAG_pointer_type] = "*",           [DW_TAG_reference_type] = "&",
		[DW_TAG_rvalue_reference_type] = "&&", [DW_TAG_const_type] = " const",
		[DW_TAG_volatile_type] = " volatile",  [DW_TAG_array_type] = " []",
		[DW_TAG_ptr_to_member_type] = " ::*",  [DW_TAG_typedef] = "",
		[DW_TAG_restrict_type] = "",
	};

	return (size_t)tag < HL_COUNT_OF(suffixes) ? suffixes[tag] : NULL;
}

/* A typedef that gives an unnamed type its name. As in a mangled name, only such typedefs are shown. */
static bool names_unnamed_type(Dwarf_Die *type)
{
	Dwarf_Die inner;

	return dwarf_tag(type) == DW_TAG_typedef && type_of(type, &inner) &&
	       !type_suffix(dwarf_tag(&inner)) && dwarf_tag(&inner) != DW_TAG_subroutine_type &&
	       !dwarf_diename(&inner);
}

static void add_type(struct composer *composer, Dwarf_Die *type)
{
	Dwarf_Die inner;

	if (++composer->steps > MAX_STEPS)
		return;
	if (!type) {
		hl_strbuf_add(&composer->text, "void");
		return;
	}
	int tag = dwarf_tag(type);
	const char *suffix = type_suffix(tag);
	if (suffix && !names_unnamed_type(type)) {
		add_type(composer, type_of(type, &inner));
		hl_strbuf_add(&composer->text, suffix);
	} else if (tag == DW_TAG_subroutine_type) {
		add_type(composer, type_of(type, &inner));
		hl_strbuf_add(&composer->text, " ");
		add_parameters(composer, type);
	} else if (tag == DW_TAG_base_type) {
		hl_strbuf_add(&composer->text, base_type_name(dwarf_diename(type)));
	} else {
		add_qualified(composer, type);
	}
}

static void add_parameter_list(struct composer *composer, Dwarf_Die *owner, int *count)
{
	Dwarf_Die die, type;

	for (int end = ++composer->steps > MAX_STEPS || dwarf_child(owner, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		if (tag == DW_TAG_GNU_formal_parameter_pack) {
			add_parameter_list(composer, &die, count);
		} else if (tag == DW_TAG_unspecified_parameters) {
			hl_strbuf_add(&composer->text, (*count)++ ? ", ..." : "...");
		} else if (tag == DW_TAG_formal_parameter &&
		           !dwarf_hasattr_integrate(&die, DW_AT_artificial)) {
			hl_strbuf_add(&composer->text, (*count)++ ? ", " : "");
			Dwarf_Die *passed = type_of(&die, &type);
			if (passed && dwarf_tag(passed) == DW_TAG_const_type) /* not part of the signature */
				passed = type_of(passed, &type);
			add_type(composer, passed);
		}
	}
}

static void add_parameters(struct composer *composer, Dwarf_Die *function)
{
	int count = 0;

	hl_strbuf_add(&composer->text, "(");
	add_parameter_list(composer, function, &count);
	hl_strbuf_add(&composer->text, ")");
}

static bool has_call_operator(Dwarf_Die *type)
{
	Dwarf_Die member;

	for (int end = dwarf_child(type, &member); !end; end = dwarf_siblingof(&member, &member)) {
		const char *name = dwarf_diename(&member);
		if (name && hl_starts_with(name, "operator()"))
			return true;
	}
	return false;
}

/* Counts the lambdas in a function, up to and including the DIE at offset `last`. */
static unsigned count_lambdas(Dwarf_Die *scope, Dwarf_Off last, int depth)
{
	enum { DEEPEST_BLOCK = 64 };
	unsigned count = 0;
	Dwarf_Die child;

	for (int end = dwarf_child(scope, &child); !end && dwarf_dieoffset(&child) <= last;
	     end = dwarf_siblingof(&child, &child)) {
		int tag = dwarf_tag(&child);
		if (tag == DW_TAG_lexical_block && depth < DEEPEST_BLOCK)
			count += count_lambdas(&child, last, depth + 1);
		else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
			count += !dwarf_diename(&child) && has_call_operator(&child);
	}
	return count;
}

/* An inlined lambda has neither the compiler's number nor a line. So where a function has several, they
 * are numbered in the order of the DWARF. */
static void add_own_name(struct composer *composer, Dwarf_Die *die, Dwarf_Die *parent)
{
	const char *name = dwarf_diename(die);

	if (name || dwarf_tag(die) == DW_TAG_namespace)
		hl_strbuf_add(&composer->text, name ? name : "(anonymous namespace)");
	else if (!has_call_operator(die))
		hl_strbuf_add(&composer->text, "{unnamed}");
	else if (parent && dwarf_tag(parent) == DW_TAG_subprogram && count_lambdas(parent, UINT64_MAX, 0) > 1)
		hl_strbuf_format(&composer->text, "{lambda_%u}",
		                 count_lambdas(parent, dwarf_dieoffset(die), 0));
	else
		hl_strbuf_add(&composer->text, "{lambda}");
}

static void add_qualified(struct composer *composer, Dwarf_Die *die)
{
	if (++composer->steps > MAX_STEPS)
		return;
	Dwarf_Die origin = hl_die_origin(die), declaration = follow(&origin, DW_AT_specification), parent;
	bool function = dwarf_tag(&origin) == DW_TAG_subprogram;
	char *demangled = function ? hl_signature_demangled(die) : NULL;
	if (demangled) {
		hl_strbuf_add(&composer->text, demangled);
		free(demangled);
		return;
	}
	bool nested = hl_units_parent(composer->units, &declaration, &parent);
	if (nested) {
		add_qualified(composer, &parent);
		hl_strbuf_add(&composer->text, "::");
	}
	add_own_name(composer, &declaration, nested ? &parent : NULL);
	/* What is visible outside its file and is not mangled is extern "C". */
	if (function && (nested || !dwarf_hasattr_integrate(die, DW_AT_external)))
		add_parameters(composer, &declaration);
}

char *hl_signature_composed(struct hl_units *units, Dwarf_Die *function, bool is_cxx)
{
	const char *name = dwarf_diename(function);
	char buffer[MAX_NAME_SIZE];
	struct composer composer = { .units = units, .text = HL_TEXT(buffer) };

	if (!name || !is_cxx)
		return name ? hl_copy(name) : NULL;
	add_qualified(&composer, function);
	return hl_copy(composer.text.cut || composer.steps > MAX_STEPS ? name : buffer);
}

static bool is_path_character(char character)
{
	return isalnum((unsigned char)character) || character & 0x80 || strchr("_:{}#", character);
}

/* The type of app::load's "{closure#0}" is "app::load::{closure_env#0}". Adds each such "app::load" among the
 * types to `owners`, except those of the standard library. */
static void find_owners(const char *closure, const char *types, struct hl_string_list *owners)
{
	int kind = (int)strcspn(closure, "#");
	char *type = hl_format("::%.*s_env%.*s}", kind, closure, (int)strcspn(closure + kind, "}"),
	                       closure + kind);

	for (const char *end = types; (end = strstr(end, type)); end++) {
		const char *start = end;
		while (start > types && is_path_character(start[-1]))
			start--;
		char *path = hl_format("%.*s", (int)(end - start), start);
		/* A closure in a generic function repeats that function's type arguments. Skip those. */
		bool is_argument =
			memmem(closure, strlen(closure), start, (size_t)(end - start) + strlen(type));
		if (*path && !is_argument && !hl_is_runtime_name(path))
			hl_string_list_add_once(owners, path);
		free(path);
	}
	free(type);
}

void hl_name_closure(struct hl_strings *strings, struct hl_source_line *frame,
                     const struct hl_source_line *caller, const char *with_types)
{
	struct hl_string_list owners = { 0 };

	if (!frame->function || *frame->function != '{' || !caller->function || !with_types)
		return;
	find_owners(frame->function, with_types, &owners);

	char *plain_caller = hl_short_name(caller->function), *name;
	if (owners.count == 1)
		name = hl_format("%s::%s", owners.items[0], frame->function);
	else if (!owners.count && caller->file == frame->file && *plain_caller != '{')
		name = hl_format("%s::%s", plain_caller, frame->function); /* the caller defines it */
	else
		name = hl_format("%s in %s", frame->function, plain_caller);
	frame->function = hl_intern_and_free(strings, name);
	free(plain_caller);
	hl_string_list_free(&owners);
}
